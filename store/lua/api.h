#pragma once

#include <cstdint>
#include <lua.hpp>
#include <string_view>
#include <utility>

/// Lua's C API, in C++ terms. This is Debian's C++ build of Lua, whose errors are exceptions, so
/// destructors run when one is raised. Lua catches every exception: never throw a Refusal into it.
namespace mayfly::store::lua {

inline void push(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.data(), text.size());
}

/// Empty unless the value is a string or a number. A number becomes a string in place.
inline std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* const text = lua_tolstring(lua, index, &size);
  return {text, size};
}

inline std::string_view text_argument(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* const text = luaL_checklstring(lua, index, &size);
  return {text, size};
}

/// Pushes `table[name]`, consulting no metatable, if it has the given type.
inline bool push_field(lua_State* lua, int table, std::string_view name, int type) {
  push(lua, name);
  lua_rawget(lua, table < 0 ? table - 1 : table);
  if (lua_type(lua, -1) == type) return true;
  lua_pop(lua, 1);
  return false;
}

/// Replaces the value on top with the table `{name = value}`.
inline void enclose(lua_State* lua, const char* name) {
  lua_createtable(lua, 0, 1);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, name);
}

/// Raises the value on top.
[[noreturn]] inline void raise_top(lua_State* lua) {
  lua_error(lua);
  std::unreachable();
}

/// Raises `message` after the calling script's name and line, as `error` does.
[[noreturn]] inline void raise(lua_State* lua, std::string_view message) {
  luaL_where(lua, 1);
  push(lua, message);
  lua_concat(lua, 2);
  raise_top(lua);
}

/// Raises `{err = error}`, which reaches the client with its own code.
[[noreturn]] inline void raise_reply(lua_State* lua, std::string_view error) {
  push(lua, error);
  enclose(lua, "err");
  raise_top(lua);
}

/// In the table on top.
inline void set_function(lua_State* lua, const char* name, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_setfield(lua, -2, name);
}

/// Puts `guard` in the place of a C function of the table on top. It ends in `call_guarded`.
/// Any `extra` values above the table become the guard's upvalues from the third on.
inline void guard_function(lua_State* lua, const char* name, lua_CFunction guard, int extra = 0) {
  lua_getfield(lua, -1 - extra, name);
  if (lua_getupvalue(lua, -1, 1) == nullptr) lua_pushnil(lua);
  lua_insert(lua, -2 - extra);
  lua_insert(lua, -1 - extra);
  lua_pushcclosure(lua, guard, 2 + extra);
  lua_setfield(lua, -2, name);
}

/// Runs the original in the guard's own frame, so that its errors name the script's line.
inline int call_guarded(lua_State* lua) { return lua_tocfunction(lua, lua_upvalueindex(2))(lua); }

/// Drops the fraction. What does not fit becomes the lowest integer, as in Valkey on x86.
inline std::int64_t truncated(lua_Number number) {
  return number >= -0x1p63 && number < 0x1p63 ? static_cast<std::int64_t>(number) : INT64_MIN;
}

}  // namespace mayfly::store::lua
