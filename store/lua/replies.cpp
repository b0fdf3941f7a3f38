#include "store/lua/replies.h"

#include <fmt/format.h>

#include "resp/reader.h"
#include "store/diagnostics/meter.h"
#include "store/lua/context.h"
#include "store/lua/tables.h"

namespace mayfly::store::lua {
namespace {

constexpr int deepest_reply = 200;
constexpr std::size_t format_size = 3;

void push_aggregate(lua_State* lua, const resp::Token& header, std::string_view& bytes,
                    resp::Protocol protocol) {
  luaL_checkstack(lua, LUA_MINSTACK, "reply is nested too deeply");
  const auto size = static_cast<int>(header.number);
  const bool is_map = header.type == resp::Type::map;
  const bool keyed = is_map || header.type == resp::Type::set;
  lua_createtable(lua, keyed ? 0 : size, keyed ? size : 0);
  for (int i = 1; i <= size; ++i) {
    push_reply(lua, bytes, protocol);
    if (keyed) {
      is_map ? push_reply(lua, bytes, protocol) : lua_pushboolean(lua, 1);
      lua_rawset(lua, -3);
    } else {
      lua_rawseti(lua, -2, i);
    }
  }
  if (keyed) enclose(lua, is_map ? "map" : "set");
}

class ReplyWriter {
 public:
  explicit ReplyWriter(lua_State* lua)
      : lua_(lua),
        run_(run_of(lua)),
        out_(run_.call.reply),
        limit_(std::min(run_.call.caller.reply_limit, out_.mark() + Memory::limit)) {}

  void write(int value, int depth) {
    switch (lua_type(lua_, value)) {
      case LUA_TSTRING: out_.bulk(text_at(lua_, value)); break;
      case LUA_TNUMBER: out_.integer(truncated(lua_tonumber(lua_, value))); break;
      case LUA_TBOOLEAN: write_boolean(lua_toboolean(lua_, value) != 0); break;
      case LUA_TTABLE: write_table(value, depth + 1); break;
      default: out_.null();
    }
    if (depth > 0 && out_.mark() > limit_) raise_reply(lua_, "ERR script's reply is too large");
  }

 private:
  void write_boolean(bool value) {
    if (run_.caller.protocol == resp::Protocol::resp3) return out_.boolean(value);
    value ? out_.integer(1) : out_.null();
  }

  void write_table(int table, int depth) {
    if (depth > deepest_reply) raise_reply(lua_, "ERR script's reply is nested too deeply");
    run_.watchdog.spend(lua_, 10);
    luaL_checkstack(lua_, LUA_MINSTACK, "reply is nested too deeply");
    const int top = lua_gettop(lua_);
    if (push_field(lua_, table, "err", LUA_TSTRING)) {
      out_.error(trimmed(text_at(lua_, -1)));
      count_failure(run_.call.workspace, run_.call.command, text_at(lua_, -1));
    } else if (push_field(lua_, table, "ok", LUA_TSTRING)) {
      out_.status(text_at(lua_, -1));
    } else if (push_field(lua_, table, "double", LUA_TNUMBER)) {
      const double number = lua_tonumber(lua_, -1);
      out_.real(std::isnan(number) ? std::abs(number) : number);
    } else if (push_field(lua_, table, "big_number", LUA_TSTRING)) {
      write_big_number(std::string(text_at(lua_, -1)));
    } else if (push_field(lua_, table, "verbatim_string", LUA_TTABLE) &&
               push_field(lua_, -1, "format", LUA_TSTRING) &&
               push_field(lua_, -2, "string", LUA_TSTRING)) {
      write_verbatim(text_at(lua_, -2), text_at(lua_, -1));
    } else if (push_field(lua_, table, "map", LUA_TTABLE)) {
      write_keyed(lua_gettop(lua_), true, depth);
    } else if (push_field(lua_, table, "set", LUA_TTABLE)) {
      write_keyed(lua_gettop(lua_), false, depth);
    } else {
      write_array(table, depth);
    }
    lua_settop(lua_, top);
  }

  void write_big_number(std::string digits) {
    std::ranges::replace_if(digits, [](char c) { return c == '\r' || c == '\n'; }, ' ');
    out_.resp3() ? out_.raw(fmt::format("({}\r\n", digits)) : out_.bulk(digits);
  }

  void write_verbatim(std::string_view format, std::string_view text) {
    if (!out_.resp3()) return out_.bulk(text);
    std::string label(format.substr(0, format_size));
    label.resize(format_size, ' ');
    out_.raw(fmt::format("={}\r\n{}:{}\r\n", format_size + 1 + text.size(), label, text));
  }

  void write_keyed(int table, bool is_map, int depth) {
    const std::size_t size = Shape(lua_, table).pairs;
    is_map ? out_.map(size) : out_.set(size);
    for_each_pair(lua_, table, [&](int key, int value) {
      write(key, depth);
      if (is_map) write(value, depth);
    });
  }

  /// An array ends at its first nil.
  void write_array(int table, int depth) {
    const int element = lua_gettop(lua_) + 1;
    const auto push_element = [&](int index) {
      lua_settop(lua_, element - 1);
      lua_rawgeti(lua_, table, index);
      return !lua_isnil(lua_, element);
    };
    int size = 0;
    while (push_element(size + 1)) ++size;
    out_.array(static_cast<std::size_t>(size));
    for (int index = 1; push_element(index); ++index) write(element, depth);
  }

  lua_State* lua_;
  Run& run_;
  resp::Writer& out_;
  std::size_t limit_;
};

}  // namespace

void push_reply(lua_State* lua, std::string_view& bytes, resp::Protocol protocol) {
  const resp::Token token = resp::read_token(bytes).value();
  switch (token.type) {
    case resp::Type::bulk: return push(lua, token.text);
    case resp::Type::integer: return lua_pushnumber(lua, static_cast<lua_Number>(token.number));
    case resp::Type::boolean: return lua_pushboolean(lua, static_cast<int>(token.number));
    case resp::Type::null:
      return protocol == resp::Protocol::resp3 ? lua_pushnil(lua) : lua_pushboolean(lua, 0);
    case resp::Type::status: push(lua, token.text); return enclose(lua, "ok");
    case resp::Type::error: push(lua, token.text); return enclose(lua, "err");
    case resp::Type::big_number: push(lua, token.text); return enclose(lua, "big_number");
    case resp::Type::real:
      lua_pushnumber(lua, resp::parse_double(token.text).value_or(NAN));
      return enclose(lua, "double");
    case resp::Type::verbatim:
      push(lua, token.text.substr(0, format_size));
      enclose(lua, "format");
      push(lua, token.text.substr(format_size + 1));
      lua_setfield(lua, -2, "string");
      return enclose(lua, "verbatim_string");
    default: return push_aggregate(lua, token, bytes, protocol);
  }
}

void write_reply(lua_State* lua) { ReplyWriter(lua).write(lua_gettop(lua), 0); }

std::string_view trimmed(std::string_view error) {
  error.remove_prefix(std::min(error.find_first_not_of("\r\n"), error.size()));
  return error.substr(0, error.find_last_not_of("\r\n") + 1);
}

}  // namespace mayfly::store::lua
