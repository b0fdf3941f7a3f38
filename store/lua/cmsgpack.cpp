#include <absl/container/inlined_vector.h>
#include <endian.h>
#include <fmt/format.h>

#include <bit>
#include <cfloat>
#include <msgpack/null_visitor.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

#include "store/lua/context.h"
#include "store/lua/libraries.h"
#include "store/lua/tables.h"

namespace mayfly::store::lua {
namespace {

class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua) {}

  void add(int value, int depth) {
    // Deeper tables become nil, which also ends a table that holds itself.
    constexpr int deepest = 16;
    spend(lua_, 1);
    const int type = lua_type(lua_, value);
    if (type == LUA_TSTRING) {
      const std::string_view text = text_at(lua_, value);
      const auto size = static_cast<std::uint32_t>(text.size());
      out_.pack_str(size).pack_str_body(text.data(), size);
    } else if (type == LUA_TNUMBER) {
      add_number(lua_tonumber(lua_, value));
    } else if (type == LUA_TBOOLEAN) {
      lua_toboolean(lua_, value) != 0 ? out_.pack_true() : out_.pack_false();
    } else if (type == LUA_TTABLE && depth < deepest) {
      add_table(value, depth + 1);
    } else {
      out_.pack_nil();
    }
  }

  /// Called by msgpack.
  void write(const char* bytes, std::size_t size) {
    if (bytes_.size() + size > bytes_.capacity()) need_memory(lua_, bytes_.size() + size);
    bytes_.append({bytes, size});
  }
  std::string_view bytes() const { return bytes_.view(); }

 private:
  void add_number(double number) {
    if (static_cast<double>(truncated(number)) == number) {
      out_.pack_int64(truncated(number));
    } else if (std::isinf(number) ||
               (std::abs(number) <= FLT_MAX && static_cast<float>(number) == number)) {
      add_real('\xca', htobe32(std::bit_cast<std::uint32_t>(static_cast<float>(number))));
    } else {
      add_real('\xcb', htobe64(std::bit_cast<std::uint64_t>(number)));
    }
  }

  /// msgpack's own would pack a whole number from 2^63 on as an integer, and 2^64 overflows there.
  void add_real(char marker, auto big_endian) {
    write(&marker, 1);
    write(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
  }

  void add_table(int table, int depth) {
    const Shape shape(lua_, table);
    const auto size = static_cast<std::uint32_t>(shape.pairs);
    if (!shape.indexed || shape.highest != shape.pairs) {
      out_.pack_map(size);
      return for_each_pair(lua_, table, [&](int key, int value) {
        add(key, depth);
        add(value, depth);
      });
    }
    out_.pack_array(size);
    for (int i = 1; i <= static_cast<int>(size); ++i) {
      lua_rawgeti(lua_, table, i);
      add(lua_gettop(lua_), depth);
      lua_pop(lua_, 1);
    }
  }

  lua_State* lua_;
  resp::Buffer bytes_;
  msgpack::packer<Packer> out_{*this};
};

/// Pushes what msgpack's parser meets.
class Unpacker : public msgpack::null_visitor {
 public:
  explicit Unpacker(lua_State* lua) : lua_(lua) {}

  bool visit_nil() { return lua_pushnil(lua_), true; }
  bool visit_boolean(bool value) { return lua_pushboolean(lua_, value ? 1 : 0), true; }
  bool visit_positive_integer(std::uint64_t n) { return visit_float64(static_cast<double>(n)); }
  bool visit_negative_integer(std::int64_t n) { return visit_float64(static_cast<double>(n)); }
  bool visit_float32(float number) { return visit_float64(number); }
  bool visit_float64(double number) { return lua_pushnumber(lua_, number), true; }
  bool visit_str(const char* text, std::uint32_t size) { return push(lua_, {text, size}), true; }
  bool visit_bin(const char*, std::uint32_t) { malformed(); }
  bool visit_ext(const char*, std::uint32_t) { malformed(); }

  bool start_array(std::uint32_t size) {
    lengths_.push_back(0);
    return start_map(size);
  }
  bool end_array_item() { return lua_rawseti(lua_, -2, ++lengths_.back()), true; }
  bool end_array() { return lengths_.pop_back(), true; }

  bool start_map(std::uint32_t) {
    luaL_checkstack(lua_, LUA_MINSTACK, "tables are nested too deeply");
    return lua_newtable(lua_), true;
  }
  bool end_map_value() { return lua_rawset(lua_, -3), true; }

  void parse_error(std::size_t, std::size_t) { malformed(); }
  void insufficient_bytes(std::size_t, std::size_t) { raise(lua_, "Missing bytes in input."); }

 private:
  [[noreturn]] void malformed() { raise(lua_, "Bad data format in input."); }

  lua_State* lua_;
  absl::InlinedVector<int, 16> lengths_;
};

int pack(lua_State* lua) {
  const int count = lua_gettop(lua);
  luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int i = 1; i <= count; ++i) packer.add(i, 0);
  push(lua, packer.bytes());
  return 1;
}

/// Returns up to `limit` values, after the offset of the next one, or -1 at the end.
/// From the very start with no limit, it returns all values and no offset.
int unpack_from(lua_State* lua, int limit, int start) {
  const std::string_view bytes = text_argument(lua, 1);
  if (start < 0 || limit < 0) {
    raise(lua, fmt::format("Invalid request to unpack with offset of {} and limit of {}.", start,
                           bytes.size()));
  }
  auto offset = static_cast<std::size_t>(start);
  if (offset > bytes.size()) {
    raise(lua, fmt::format("Start offset {} greater than input length {}.", start, bytes.size()));
  }
  const bool all = limit == 0 && start == 0;
  lua_settop(lua, 1);
  int count = 0;
  for (; offset < bytes.size() && (all || count < limit); ++count) {
    luaL_checkstack(lua, LUA_MINSTACK, "too many values to unpack");
    Unpacker unpacker(lua);
    msgpack::parse(bytes.data(), bytes.size(), offset, unpacker);
  }
  if (all) return count;
  lua_pushnumber(lua, offset == bytes.size() ? -1 : static_cast<double>(offset));
  lua_insert(lua, 2);
  return count + 1;
}

int unpack(lua_State* lua) { return unpack_from(lua, 0, 0); }
int unpack_one(lua_State* lua) { return unpack_from(lua, 1, luaL_optint(lua, 2, 0)); }
int unpack_limit(lua_State* lua) {
  return unpack_from(lua, luaL_checkint(lua, 2), luaL_optint(lua, 3, 0));
}

}  // namespace

void push_cmsgpack(lua_State* lua) {
  lua_newtable(lua);
  set_function(lua, "pack", pack);
  set_function(lua, "unpack", unpack);
  set_function(lua, "unpack_one", unpack_one);
  set_function(lua, "unpack_limit", unpack_limit);
}

}  // namespace mayfly::store::lua
