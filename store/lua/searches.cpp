// string.find, match, gmatch and gsub, on a matcher that can be interrupted.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "store/lua/context.h"
#include "store/lua/libraries.h"
#include "store/lua/pattern.h"

namespace mayfly::store::lua {
namespace {

/// Where the search after one that found `part` starts.
std::size_t resumption(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(part.data() - text.data()) +
         std::max<std::size_t>(part.size(), 1);
}

/// The third argument counts from 1, or from the end if it is negative.
std::size_t start_argument(lua_State* lua, std::string_view text) {
  const lua_Integer given = luaL_optinteger(lua, 3, 1);
  const lua_Integer start = given < 0 ? std::ssize(text) + given : given - 1;
  return static_cast<std::size_t>(std::clamp<lua_Integer>(start, 0, std::ssize(text)));
}

int push_nothing(lua_State* lua) {
  lua_pushnil(lua);
  return 1;
}

int push_bounds(lua_State* lua, std::string_view text, std::string_view part) {
  const lua_Integer offset = part.data() - text.data();
  lua_pushinteger(lua, offset + 1);
  lua_pushinteger(lua, offset + std::ssize(part));
  return 2;
}

int find(lua_State* lua) {
  const std::string_view text = text_argument(lua, 1);
  const std::string_view pattern = text_argument(lua, 2);
  const std::size_t start = start_argument(lua, text);
  if (lua_toboolean(lua, 4) != 0 || std::strpbrk(pattern.data(), "^$*+?.([%-") == nullptr) {
    // Unlike string_view's find, this takes linear time.
    const auto* const found = static_cast<const char*>(
        memmem(text.data() + start, text.size() - start, pattern.data(), pattern.size()));
    return found == nullptr ? push_nothing(lua) : push_bounds(lua, text, {found, pattern.size()});
  }
  Matcher matcher(lua, text, pattern.data());
  matcher.take_anchor();
  const auto found = matcher.search(start);
  if (!found) return push_nothing(lua);
  const int bounds = push_bounds(lua, text, *found);
  return bounds + (matcher.capture_count() > 0 ? matcher.push_captures() : 0);
}

int match(lua_State* lua) {
  const std::string_view text = text_argument(lua, 1);
  Matcher matcher(lua, text, luaL_checkstring(lua, 2));
  matcher.take_anchor();
  return matcher.search(start_argument(lua, text)) ? matcher.push_captures() : push_nothing(lua);
}

int next_match(lua_State* lua) {
  constexpr int start = lua_upvalueindex(3);
  const std::string_view text = text_at(lua, lua_upvalueindex(1));
  Matcher matcher(lua, text, lua_tostring(lua, lua_upvalueindex(2)));
  const auto found = matcher.search(static_cast<std::size_t>(lua_tointeger(lua, start)));
  if (!found) return 0;
  lua_pushinteger(lua, static_cast<lua_Integer>(resumption(text, *found)));
  lua_replace(lua, start);
  return matcher.push_captures();
}

int gmatch(lua_State* lua) {
  text_argument(lua, 1);
  text_argument(lua, 2);
  lua_settop(lua, 2);
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, next_match, 3);
  return 1;
}

constexpr int replacement = 3;

void add(luaL_Buffer& out, std::string_view text) {
  luaL_addlstring(&out, text.data(), text.size());
}

void add_template(luaL_Buffer& out, const Matcher& matcher, std::string_view found) {
  const std::string_view form = text_at(out.L, replacement);
  spend(out.L, static_cast<int>(form.size()));
  // A final `%` escapes the zero that ends every Lua string.
  for (const char* at = form.data(); at < form.end(); ++at) {
    const bool escaped = *at == '%';
    if (escaped) ++at;
    if (!escaped || *at < '0' || *at > '9') {
      luaL_addchar(&out, *at);
    } else if (*at == '0') {
      add(out, found);
    } else {
      matcher.push_capture(*at - '1');
      luaL_addvalue(&out);
    }
  }
}

void add_replacement(luaL_Buffer& out, const Matcher& matcher, std::string_view found) {
  lua_State* const lua = out.L;
  if (lua_isstring(lua, replacement) != 0) return add_template(out, matcher, found);
  if (lua_istable(lua, replacement)) {
    matcher.push_capture(0);
    lua_gettable(lua, replacement);
  } else {
    lua_pushvalue(lua, replacement);
    lua_call(lua, matcher.push_captures(), 1);
  }
  if (lua_toboolean(lua, -1) == 0) {
    lua_pop(lua, 1);
    return add(out, found);
  }
  if (lua_isstring(lua, -1) == 0) {
    raise(lua, fmt::format("invalid replacement value (a {})", luaL_typename(lua, -1)));
  }
  luaL_addvalue(&out);
}

int gsub(lua_State* lua) {
  const std::string_view text = text_argument(lua, 1);
  Matcher matcher(lua, text, luaL_checkstring(lua, 2));
  matcher.take_anchor();
  const int most = luaL_optint(lua, 4, std::ssize(text) + 1);
  luaL_argcheck(lua,
                lua_isstring(lua, replacement) != 0 || lua_istable(lua, replacement) ||
                    lua_isfunction(lua, replacement),
                replacement, "string/function/table expected");
  luaL_Buffer out;
  luaL_buffinit(lua, &out);
  int count = 0;
  const char* copied = text.data();
  for (std::size_t start = 0; count < (matcher.anchored() ? std::min(most, 1) : most); ++count) {
    const auto found = matcher.search(start);
    if (!found) break;
    add(out, {copied, found->data()});
    add_replacement(out, matcher, *found);
    copied = found->end();
    start = resumption(text, *found);
  }
  add(out, {copied, text.end()});
  luaL_pushresult(&out);
  lua_pushinteger(lua, count);
  return 2;
}

}  // namespace

void replace_searches(lua_State* lua) {
  set_function(lua, "find", find);
  set_function(lua, "match", match);
  set_function(lua, "gmatch", gmatch);
  set_function(lua, "gfind", gmatch);
  set_function(lua, "gsub", gsub);
}

}  // namespace mayfly::store::lua
