#include "store/lua/read_only.h"

namespace mayfly::store::lua {
namespace {

constexpr std::string_view complaint = "Attempt to modify a readonly table";

/// Its address is the key of the real table in a view's metatable. No script can make that key.
char real_table_key;

/// Pushes the real table if the first argument is a view.
bool push_real_table(lua_State* lua) {
  if (lua_getmetatable(lua, 1) == 0) return false;
  lua_pushlightuserdata(lua, &real_table_key);
  lua_rawget(lua, -2);
  lua_remove(lua, -2);
  if (lua_istable(lua, -1)) return true;
  lua_pop(lua, 1);
  return false;
}

int refuse_assignment(lua_State* lua) { raise(lua, complaint); }

int refuse_views(lua_State* lua) {
  if (!push_real_table(lua)) return call_guarded(lua);
  push(lua, complaint);
  raise_top(lua);
}

int see_through_views(lua_State* lua) {
  if (push_real_table(lua)) lua_replace(lua, 1);
  return call_guarded(lua);
}

/// What `getmetatable` shows of a view is an empty view, which shows itself.
void push_blank_view(lua_State* lua) {
  lua_getfield(lua, LUA_REGISTRYINDEX, "blank view");
  if (!lua_isnil(lua, -1)) return;
  lua_pop(lua, 1);
  lua_newtable(lua);
  lua_pushvalue(lua, -1);
  lua_setfield(lua, LUA_REGISTRYINDEX, "blank view");
}

/// Makes the empty table on top a view of the table below it.
void attach(lua_State* lua) {
  lua_createtable(lua, 0, 4);
  lua_pushvalue(lua, -3);
  lua_setfield(lua, -2, "__index");
  lua_pushlightuserdata(lua, &real_table_key);
  lua_pushvalue(lua, -4);
  lua_rawset(lua, -3);
  lua_pushcfunction(lua, refuse_assignment);
  lua_setfield(lua, -2, "__newindex");
  push_blank_view(lua);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_remove(lua, -2);
}

}  // namespace

void make_read_only(lua_State* lua) {
  lua_newtable(lua);
  attach(lua);
}

void respect_read_only(lua_State* lua) {
  lua_newtable(lua);
  push_blank_view(lua);
  attach(lua);
  lua_pop(lua, 1);

  guard_function(lua, "rawset", refuse_views);
  guard_function(lua, "setmetatable", refuse_views);
  guard_function(lua, "rawget", see_through_views);
  guard_function(lua, "next", see_through_views);

  // `pairs` hands out its own copy of `next`.
  lua_getfield(lua, -1, "pairs");
  lua_getfield(lua, -2, "next");
  lua_setupvalue(lua, -2, 1);
  lua_pop(lua, 1);

  lua_getfield(lua, -1, "table");
  guard_function(lua, "insert", refuse_views);
  guard_function(lua, "foreach", see_through_views);
  lua_pop(lua, 1);
}

}  // namespace mayfly::store::lua
