#include "store/lua/interpreter.h"

#include <fmt/format.h>

#include "store/lua/libraries.h"
#include "store/lua/read_only.h"
#include "store/lua/replies.h"

namespace mayfly::store::lua {
namespace {

/// What stays at the bottom of the stack. Lua 5.1's parser does not keep a script's name from the
/// collector, so it is here too.
enum Slot : int { globals_slot = 1, handler_slot, runner_slot, name_slot, last_slot = name_slot };

constexpr const char* script_name = "@user_script";

void* allocate(void* context, void* block, std::size_t old_size, std::size_t size) {
  return static_cast<Context*>(context)->memory.resize(block, old_size, size);
}

/// Lua would exit if memory ran out while it passed arguments to a suspended coroutine. This way
/// the nearest `pcall` fails instead.
int unwind(lua_State*) { throw std::bad_alloc(); }

void count_instructions(lua_State* lua, lua_Debug*) { spend(lua, Watchdog::tick); }

int refuse_unknown_global(lua_State* lua) {
  if (lua_isstring(lua, 2) == 0) raise(lua, "A global variable's name must be a string or number");
  raise(lua, fmt::format("Script attempted to access nonexistent global variable '{}'",
                         text_at(lua, 2).substr(0, 256)));
}

/// Turns whatever a script raised into the text of an error reply, with the place.
int describe_error(lua_State* lua) {
  if (!lua_istable(lua, 1)) {
    push(lua, "ERR ");
    lua_getglobal(lua, "tostring");
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    lua_concat(lua, 2);
  } else if (!push_field(lua, 1, "err", LUA_TSTRING)) {
    push(lua, "ERR unknown error");
  }
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline < 0) continue;
    lua_pushfstring(lua, " script: on %s:%d.", frame.source, frame.currentline);
    lua_concat(lua, 2);
    break;
  }
  return 1;
}

// The upvalues of `run_script`.
constexpr int globals_upvalue = lua_upvalueindex(1);
constexpr int keys_name_upvalue = lua_upvalueindex(2);
constexpr int arguments_name_upvalue = lua_upvalueindex(3);

void set_global_array(lua_State* lua, int name, Args texts) {
  lua_pushvalue(lua, name);
  lua_createtable(lua, static_cast<int>(texts.size()), 0);
  int index = 0;
  for (const std::string_view text : texts) {
    push(lua, text);
    lua_rawseti(lua, -2, ++index);
  }
  lua_rawset(lua, globals_upvalue);
}

/// All that can fail in a run happens in here, under `lua_pcall`.
int run_script(lua_State* lua) {
  Run& run = run_of(lua);
  set_global_array(lua, keys_name_upvalue, run.keys);
  set_global_array(lua, arguments_name_upvalue, run.arguments);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, run.function);
  lua_call(lua, 0, 1);
  // It may have caught the error that ended it in a coroutine, and returned.
  if (!run.watchdog.verdict().empty()) raise_reply(lua, run.watchdog.verdict());
  write_reply(lua);
  return 0;
}

void add_library(lua_State* lua, const char* name, void (*push_library)(lua_State*)) {
  push_library(lua);
  make_read_only(lua);
  lua_setfield(lua, globals_slot, name);
}

void protect_string_metatable(lua_State* lua) {
  push(lua, "");
  lua_getmetatable(lua, -1);
  lua_getfield(lua, globals_slot, "string");
  enclose(lua, "__index");
  make_read_only(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_pop(lua, 2);
}

void build_sandbox(lua_State* lua) {
  push_standard_library(lua);
  respect_read_only(lua);
  for (const char* name : {"coroutine", "math", "os", "string", "table"}) {
    lua_getfield(lua, globals_slot, name);
    make_read_only(lua);
    lua_setfield(lua, globals_slot, name);
  }
  protect_string_metatable(lua);
  add_library(lua, "bit", push_bit);
  add_library(lua, "cjson", push_cjson);
  add_library(lua, "cmsgpack", push_cmsgpack);
  add_library(lua, "struct", push_struct);
  add_library(lua, "redis", push_server_library);
  lua_getfield(lua, globals_slot, "redis");
  lua_setfield(lua, globals_slot, "server");

  lua_pushcfunction(lua, refuse_unknown_global);
  enclose(lua, "__index");
  lua_setmetatable(lua, globals_slot);
  lua_pushvalue(lua, globals_slot);
  make_read_only(lua);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, globals_slot, "_G");
  lua_replace(lua, LUA_GLOBALSINDEX);
}

}  // namespace

Interpreter::Interpreter()
    : state_(lua_newstate(allocate, &context_), lua_close), scripts_([this](const Script& script) {
        luaL_unref(state_.get(), LUA_REGISTRYINDEX, script.function);
      }) {
  lua_State* const lua = state_.get();
  if (lua == nullptr) throw std::bad_alloc();
  lua_atpanic(lua, unwind);
  build_sandbox(lua);
  lua_pushcfunction(lua, describe_error);
  lua_pushvalue(lua, globals_slot);
  push(lua, "KEYS");
  push(lua, "ARGV");
  lua_pushcclosure(lua, run_script, 3);
  push(lua, script_name);
}

const Script& Interpreter::learn(std::string_view source) {
  if (const Script* known = scripts_.by_source(source)) return *known;
  scripts_.check_room(source);
  std::string_view code = source;
  const Shebang shebang = Shebang::take_from(code);
  constexpr std::string_view failure = "ERR Error compiling script (new function): ";
  if (code.starts_with(LUA_SIGNATURE[0]))
    refuse(fmt::format("{}bytecode cannot be loaded", failure));

  lua_State* const lua = state_.get();
  if (const Memory::Enforcing on(context_.memory, true);
      luaL_loadbuffer(lua, code.data(), code.size(), script_name) != 0) {
    refuse_with_error(failure);
  }
  return scripts_.add(
      {std::string(source), digest_of(source), shebang, luaL_ref(lua, LUA_REGISTRYINDEX)});
}

void Interpreter::run(Call& call, const Script& script, Args keys, Args arguments, bool read_only) {
  constexpr std::size_t kept_reply_bytes = std::size_t{1} << 20;
  lua_State* const lua = state_.get();
  Run run{call, script.function, keys, arguments, read_only, Watchdog(call.workspace)};
  run.caller.short_of_memory = call.caller.short_of_memory && !script.shebang.allow_oom;
  context_.run = &run;
  lua_sethook(lua, count_instructions, LUA_MASKCOUNT, Watchdog::tick);
  int status = 0;
  {
    const Memory::Enforcing on(context_.memory, true);
    lua_pushvalue(lua, runner_slot);
    status = lua_pcall(lua, 0, 0, handler_slot);
  }
  context_.run = nullptr;
  context_.reply.reset(kept_reply_bytes);
  if (run.tuned) undo_tuning();
  // Lua reports a C++ exception with a negative status and no message.
  if (status < 0) push(lua, "not enough memory");
  // Lua's own failures skip the handler, so they have no code yet.
  if (status != 0) refuse_with_error(status == LUA_ERRRUN ? "" : "ERR ");
  collect_if_grown();
}

void Interpreter::refuse_with_error(std::string_view prefix) {
  const Memory::Enforcing off(context_.memory, false);
  const std::string error = fmt::format("{}{}", prefix, text_at(state_.get(), -1));
  lua_settop(state_.get(), last_slot);
  collect_if_grown();
  refuse(error);
}

void Interpreter::undo_tuning() {
  lua_State* const lua = state_.get();
  lua_gc(lua, LUA_GCSETPAUSE, LUAI_GCPAUSE);
  lua_gc(lua, LUA_GCSETSTEPMUL, LUAI_GCMUL);
  lua_gc(lua, LUA_GCRESTART, 0);
  add_library(lua, "cjson", push_cjson);
}

/// Lua 5.1 does not collect when it runs short, so one script's garbage must not fail the next.
void Interpreter::collect_if_grown() {
  constexpr std::size_t slack = Memory::limit / 8;
  if (context_.memory.used() < std::min(used_after_collection_ + slack, Memory::limit - slack))
    return;
  lua_State* const lua = state_.get();
  for (const char* name : {"KEYS", "ARGV"}) {
    lua_pushnil(lua);
    lua_setfield(lua, globals_slot, name);
  }
  // Lua halves its scratch buffer and its string table only once a cycle.
  for (std::size_t before = SIZE_MAX; context_.memory.used() < before - before / 8;) {
    before = context_.memory.used();
    lua_gc(lua, LUA_GCCOLLECT, 0);
  }
  used_after_collection_ = context_.memory.used();
}

}  // namespace mayfly::store::lua
