#include <algorithm>

#include "store/hashing.h"
#include "store/lua/context.h"
#include "store/lua/libraries.h"

extern "C" {
#include <lua-bitop.h>
}

namespace mayfly::store::lua {
namespace {

/// Compiles the first argument, which may not be bytecode.
int load_string(lua_State* lua) {
  const std::string_view source = text_argument(lua, 1);
  const char* const name = luaL_optstring(lua, 2, source.data());
  // Lua 5.1's parser does not keep the name from the collector, so the stack must.
  lua_pushstring(lua, name);
  if (source.starts_with(LUA_SIGNATURE[0])) {
    push(lua, "bytecode cannot be loaded");
  } else if (luaL_loadbuffer(lua, source.data(), source.size(), name) == 0) {
    return 1;
  }
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

int load_pieces(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  lua_settop(lua, 2);
  lua_pushstring(lua, luaL_optstring(lua, 2, "=(load)"));
  lua_replace(lua, 2);
  luaL_Buffer source;
  luaL_buffinit(lua, &source);
  while (true) {
    spend(lua, 10);
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    if (!lua_isnil(lua, -1) && lua_isstring(lua, -1) == 0) {
      raise(lua, "reader function must return a string");
    }
    if (text_at(lua, -1).empty()) break;
    luaL_addvalue(&source);
  }
  lua_pop(lua, 1);
  luaL_pushresult(&source);
  lua_replace(lua, 1);
  return load_string(lua);
}

/// Scripts written for older servers expect a failed command's error as a string.
int pcall_with_text_errors(lua_State* lua) {
  const int results = call_guarded(lua);
  if (lua_toboolean(lua, 1) == 0 && lua_istable(lua, 2) && push_field(lua, 2, "err", LUA_TSTRING)) {
    lua_replace(lua, 2);
  }
  return results;
}

int handle_unless_ended(lua_State* lua) {
  if (!run_of(lua).watchdog.verdict().empty()) return 1;
  lua_pushvalue(lua, lua_upvalueindex(1));
  lua_insert(lua, 1);
  lua_call(lua, 1, 1);
  return 1;
}

/// The handler of an error raised by a hook runs with hooks off, where nothing could end it.
int killable_xpcall(lua_State* lua) {
  luaL_checkany(lua, 2);
  lua_settop(lua, 2);
  lua_pushcclosure(lua, handle_unless_ended, 1);
  return call_guarded(lua);
}

/// Each coroutine counts its instructions from zero, so many short ones would never be timed.
int timed_coroutine(lua_State* lua) {
  spend(lua, Watchdog::tick);
  return call_guarded(lua);
}

int tune_collector(lua_State* lua) {
  if (std::string_view(luaL_optstring(lua, 1, "")) != "count") run_of(lua).tuned = true;
  return call_guarded(lua);
}

/// The original's count of results overflows.
int bounded_unpack(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const std::int64_t first = luaL_optint(lua, 2, 1);
  const std::int64_t last = luaL_optint(lua, 3, static_cast<int>(lua_objlen(lua, 1)));
  if (last - first >= LUAI_MAXCSTACK) raise(lua, "too many results to unpack");
  return call_guarded(lua);
}

/// Refuses at once what would otherwise fill the memory first.
int bounded_repeat(lua_State* lua) {
  const std::size_t size = text_argument(lua, 1).size();
  const auto times = static_cast<std::size_t>(std::max(luaL_checkint(lua, 2), 0));
  if (size == 0) {
    lua_settop(lua, 1);
    return 1;
  }
  need_memory(lua, size * times);
  spend(lua, static_cast<int>(times));
  return call_guarded(lua);
}

int seed_random(lua_State* lua) {
  const std::uint64_t seed = static_cast<std::uint32_t>(luaL_checkint(lua, 1));
  run_of(lua).seeded.emplace(seed << 16 | 0x330E);
  return 0;
}

int draw_random(lua_State* lua) {
  auto& seeded = run_of(lua).seeded;
  const std::uint64_t bits = seeded ? (*seeded)() >> 17 : random_bits();
  const double fraction = static_cast<double>(bits % INT32_MAX) / INT32_MAX;
  const int count = lua_gettop(lua);
  if (count > 2) raise(lua, "wrong number of arguments");
  if (count == 0) {
    lua_pushnumber(lua, fraction);
    return 1;
  }
  const double least = count == 2 ? luaL_checkint(lua, 1) : 1;
  const double most = luaL_checkint(lua, count);
  luaL_argcheck(lua, least <= most, count, "interval is empty");
  lua_pushnumber(lua, std::floor(fraction * (most - least + 1)) + least);
  return 1;
}

/// The original negates the width, which overflows for the lowest integer.
int bounded_tohex(lua_State* lua) {
  if (lua_isnumber(lua, 2) != 0) {
    lua_pushnumber(lua, std::fmin(std::fmax(lua_tonumber(lua, 2), -8), 8));
    lua_replace(lua, 2);
  }
  return call_guarded(lua);
}

/// Leaves the library's table on top, and in the globals.
void open(lua_State* lua, lua_CFunction library) {
  lua_pushcfunction(lua, library);
  lua_call(lua, 0, 1);
}

void open_base(lua_State* lua) {
  open(lua, luaopen_base);
  for (const char* name : {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"}) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
  set_function(lua, "loadstring", load_string);
  set_function(lua, "load", load_pieces);
  guard_function(lua, "pcall", pcall_with_text_errors);
  guard_function(lua, "xpcall", killable_xpcall);
  guard_function(lua, "collectgarbage", tune_collector);
  guard_function(lua, "unpack", bounded_unpack);
}

}  // namespace

void push_standard_library(lua_State* lua) {
  open_base(lua);
  const int globals = lua_gettop(lua);

  lua_getfield(lua, globals, "coroutine");
  for (const char* name : {"create", "wrap"}) guard_function(lua, name, timed_coroutine);

  open(lua, luaopen_string);
  replace_searches(lua);
  guard_function(lua, "rep", bounded_repeat);

  open(lua, luaopen_math);
  set_function(lua, "random", draw_random);
  set_function(lua, "randomseed", seed_random);

  open(lua, luaopen_table);

  open(lua, luaopen_os);
  lua_getfield(lua, -1, "clock");
  enclose(lua, "clock");
  lua_setfield(lua, globals, "os");

  lua_settop(lua, globals);
}

void push_bit(lua_State* lua) {
  open(lua, luaopen_bit);
  guard_function(lua, "tohex", bounded_tohex);
}

}  // namespace mayfly::store::lua
