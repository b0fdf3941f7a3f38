#pragma once

#include <algorithm>
#include <cmath>

#include "store/lua/api.h"

namespace mayfly::store::lua {

/// Calls `visit(key, value)` with the stack indices of each pair. `table` is an absolute index.
template <class Visit>
void for_each_pair(lua_State* lua, int table, Visit visit) {
  luaL_checkstack(lua, LUA_MINSTACK, "tables are nested too deeply");
  const int key = lua_gettop(lua) + 1;
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_settop(lua, key)) visit(key, key + 1);
}

/// What encoders need to tell arrays from maps.
struct Shape {
  Shape(lua_State* lua, int table) {
    for_each_pair(lua, table, [&](int key, int) {
      ++pairs;
      const double index = lua_type(lua, key) == LUA_TNUMBER ? lua_tonumber(lua, key) : 0;
      indexed &= index >= 1 && index == std::floor(index);
      if (indexed) highest = std::max(highest, static_cast<std::size_t>(std::fmin(index, 0x1p53)));
    });
  }

  std::size_t pairs = 0;
  /// Every key is a positive integer.
  bool indexed = true;
  std::size_t highest = 0;
};

}  // namespace mayfly::store::lua
