#pragma once

#include "store/lua/api.h"

/// Stock Lua has no read-only tables. Scripts are given views instead: empty tables that read
/// through to the real ones. The few functions that bypass metatables are taught about them.
namespace mayfly::store::lua {

/// Replaces the table on top with a view of it.
void make_read_only(lua_State* lua);

/// Adjusts the functions of the table of globals, which is on top and not yet read-only.
void respect_read_only(lua_State* lua);

}  // namespace mayfly::store::lua
