#pragma once

#include "resp/writer.h"
#include "store/lua/api.h"

/// Replies as Lua values, and Lua values as replies.
namespace mayfly::store::lua {

/// Pushes the reply at the front of `bytes`, which were written in `protocol`, and consumes it.
void push_reply(lua_State* lua, std::string_view& bytes, resp::Protocol protocol);

/// Writes the value on top as the running script's reply.
void write_reply(lua_State* lua);

/// An error's text without the line ends that scripts like to add.
std::string_view trimmed(std::string_view error);

}  // namespace mayfly::store::lua
