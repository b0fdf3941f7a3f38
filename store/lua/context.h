#pragma once

#include <random>
#include <vector>

#include "store/call.h"
#include "store/lua/api.h"
#include "store/lua/memory.h"
#include "store/lua/watchdog.h"

namespace mayfly::store::lua {

/// The generator of POSIX's lrand48, so that a seed gives the numbers that it gives in Valkey.
using Random = std::linear_congruential_engine<std::uint64_t, 0x5DEECE66D, 0xB, 1ULL << 48>;

/// One run of a script. Nothing in it outlives the run.
struct Run {
  Call& call;
  /// The compiled script's place in Lua's registry.
  int function;
  Args keys;
  Args arguments;
  bool read_only;
  Watchdog watchdog;
  /// Of the script's own commands, so SELECT and `redis.setresp` last only as long as the script.
  Caller caller{call.caller.session, call.db(), resp::Protocol::resp2, Caller::Via::script,
                Memory::limit};
  /// Set by `math.randomseed`.
  std::optional<Random> seeded = {};
  /// It changed a setting of the collector or of cjson.
  bool tuned = false;
};

/// What the C functions of an interpreter share.
struct Context {
  Memory memory;
  Run* run = nullptr;

  // Kept between commands to spare them allocations.
  std::vector<std::string_view> words;
  std::vector<resp::NumberText> numbers;
  resp::Buffer reply;
};

inline Context& context_of(lua_State* lua) {
  void* context = nullptr;
  lua_getallocf(lua, &context);
  return *static_cast<Context*>(context);
}

inline Run& run_of(lua_State* lua) { return *context_of(lua).run; }

/// For work that Lua's own count of instructions misses.
inline void spend(lua_State* lua, int work) { run_of(lua).watchdog.spend(lua, work); }

/// For memory that is taken outside of Lua on a script's behalf.
inline void need_memory(lua_State* lua, std::size_t bytes) {
  if (bytes > context_of(lua).memory.room()) raise(lua, "not enough memory");
}

}  // namespace mayfly::store::lua
