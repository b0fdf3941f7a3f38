#pragma once

#include "store/lua/api.h"

/// What scripts can call.
namespace mayfly::store::lua {

/// Pushes the table of globals, with the harmless parts of Lua's own libraries.
void push_standard_library(lua_State* lua);
/// In the string library, which is on top.
void replace_searches(lua_State* lua);

// Each of these pushes one library's table.
void push_server_library(lua_State* lua);
void push_cjson(lua_State* lua);
void push_cmsgpack(lua_State* lua);
void push_struct(lua_State* lua);
void push_bit(lua_State* lua);

}  // namespace mayfly::store::lua
