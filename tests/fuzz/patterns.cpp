// Lines: a Lua pattern, a text, a replacement and a number. Lua's own library is the reference.

#include <lua.hpp>

#include "tests/fuzz/stored.h"

namespace mayfly::fuzz {
namespace {

const std::string script = R"(
  local pattern, text, replacement, number = unpack(ARGV or {...})
  local told = {}
  local function tell(...)
    for i = 1, select('#', ...) do told[#told + 1] = tostring((select(i, ...))) end
    told[#told + 1] = ';'
    return #told % 3 > 0 and #told
  end
  tell(pcall(string.find, text, pattern, number))
  tell(pcall(string.find, text, pattern, number, true))
  tell(pcall(string.match, text, pattern, number))
  for _, by in ipairs{replacement, tell, {a = 'b', b = {}, [1] = 2}} do
    tell(pcall(string.gsub, text, pattern, by, number))
  end
  local next_match = string.gmatch(text, pattern)
  for _ = 1, 4 do tell(pcall(next_match)) end
  return table.concat(told, ' '))";

std::string by_lua(std::span<const std::string> arguments) {
  static const std::unique_ptr<lua_State, void (*)(lua_State*)> state(luaL_newstate(), lua_close);
  lua_State* const lua = state.get();
  if (lua_gettop(lua) == 0) {
    luaL_openlibs(lua);
    luaL_loadstring(lua, script.c_str());
  }
  lua_settop(lua, 1);
  lua_pushvalue(lua, 1);
  for (const std::string& each : arguments) lua_pushlstring(lua, each.data(), each.size());
  lua_call(lua, static_cast<int>(arguments.size()), 1);
  return {lua_tostring(lua, -1), lua_objlen(lua, -1)};
}

void check(std::string_view input) {
  const auto lines = split(input, "\n");
  if (lines.size() < 3 || lines.size() > 4) return;
  test::Words request{"EVAL", script, "0"};
  request.insert(request.end(), lines.begin(), lines.end());
  static SmallRig rig(1);
  const std::string ours = rig.send(request);
  if (ours.starts_with("-ERR Script killed") || ours.contains("too complex")) return;
  require_same(ours, test::bulk(by_lua(std::span(request).subspan(3))),
               "a pattern does what it does in Lua");
}

Inputs seeds() {
  return {"(%w+)=(%d*)()\nkey=12, b=\n%2%%%1%0%",
          "^%s*(.-)%s*$\n  a b  \n<%1>\n-7",
          "%b()%f[^%l]\nf(a(b))X (c\n%3",
          "([\"'])(.-)%1\nsay 'a' \"b'\n\n1",
          "[]^a-c%]-]+[^%U%p]?%x%c-%z?%.\nab]-Ff.\n%1",
          "\nab\n-",
          "a\nbanana\n%\n99",
          "(a*(b)\nab\nx",
          "a)\na\nx",
          "a[b\na\nx",
          "a%\na\nx",
          "%f%bx\na\nx",
          "()%1(%2)\na\nx",
          "a*a*a*a*a*a*a*a*a*a*a*a*b\n" + std::string(60, 'a') + "\nx"};
}

}  // namespace

const Target patterns_target{"patterns", check, seeds};

}  // namespace mayfly::fuzz
