#include <fmt/format.h>

#include <bit>

#include "store/lua/context.h"
#include "store/lua/libraries.h"

// Debian packages no `struct` for Lua 5.1.
namespace mayfly::store::lua {
namespace {

/// One item of a format, such as "i4".
struct Field {
  enum class Kind : std::uint8_t {
    signed_integer,
    unsigned_integer,
    real,
    filler,
    chars,
    c_string
  };

  Kind kind;
  /// Zero if it depends on the data.
  std::size_t size;
};
using Kind = Field::Kind;

/// Reads the format in the first argument.
class Format {
 public:
  explicit Format(lua_State* lua) : lua_(lua), rest_(text_argument(lua, 1)) {}

  std::optional<Field> next() {
    while (!rest_.empty()) {
      const char option = rest_[0];
      rest_.remove_prefix(1);
      const Kind integer = option >= 'a' ? Kind::signed_integer : Kind::unsigned_integer;
      switch (option) {
        case 'b':
        case 'B': return Field{integer, 1};
        case 'h':
        case 'H': return Field{integer, 2};
        case 'l':
        case 'L':
        case 'T': return Field{integer, 8};
        case 'i':
        case 'I': return Field{integer, integer_size()};
        case 'f': return Field{Kind::real, sizeof(float)};
        case 'd': return Field{Kind::real, sizeof(double)};
        case 'x': return Field{Kind::filler, 1};
        case 'c': return Field{Kind::chars, number_or(1)};
        case 's': return Field{Kind::c_string, 0};
        case '>': big_endian_ = true; break;
        case '<': big_endian_ = false; break;
        case '!': read_alignment(); break;
        case ' ': break;
        default:
          luaL_argerror(lua_, 1, lua_pushfstring(lua_, "invalid format option '%c'", option));
      }
    }
    return std::nullopt;
  }

  /// The bytes to skip before a field that would start at `offset`.
  std::size_t padding(const Field& field, std::size_t offset) const {
    if (field.size == 0 || field.kind == Kind::chars) return 0;
    const std::size_t unit = std::min(field.size, alignment_);
    return (unit - (offset & (unit - 1))) & (unit - 1);
  }

  /// Where the byte that is `place` from the least significant one stands in a number.
  std::size_t position(const Field& field, std::size_t place) const {
    return big_endian_ ? field.size - 1 - place : place;
  }

 private:
  std::size_t number_or(std::size_t otherwise) {
    if (rest_.empty() || rest_[0] < '0' || rest_[0] > '9') return otherwise;
    int number = 0;
    const auto [stop, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    if (error != std::errc()) raise(lua_, "integral size overflow");
    rest_ = {stop, rest_.end()};
    return static_cast<std::size_t>(number);
  }

  std::size_t integer_size() {
    const std::size_t size = number_or(4);
    if (size > 32) raise(lua_, fmt::format("integral size {} is larger than limit of 32", size));
    return size;
  }

  void read_alignment() {
    alignment_ = number_or(8);
    if (!std::has_single_bit(alignment_)) {
      raise(lua_, fmt::format("alignment {} is not a power of 2", alignment_));
    }
  }

  lua_State* lua_;
  std::string_view rest_;
  bool big_endian_ = std::endian::native == std::endian::big;
  std::size_t alignment_ = 1;
};

std::uint64_t bits_of(const Field& field, double number) {
  if (field.kind == Kind::real) {
    return field.size == sizeof(float) ? std::bit_cast<std::uint32_t>(static_cast<float>(number))
                                       : std::bit_cast<std::uint64_t>(number);
  }
  return number >= 0 && number < 0x1p64 ? static_cast<std::uint64_t>(number)
                                        : static_cast<std::uint64_t>(truncated(number));
}

double number_of(const Field& field, std::uint64_t bits) {
  if (field.kind == Kind::real) {
    return field.size == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                       : std::bit_cast<double>(bits);
  }
  if (field.kind == Kind::unsigned_integer || field.size == 0) return static_cast<double>(bits);
  const std::size_t unused = 64 - 8 * std::min(field.size, sizeof bits);
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

int pack(lua_State* lua) {
  Format format(lua);
  std::string out;
  int argument = 1;
  lua_pushnil(lua);
  while (const auto field = format.next()) {
    out.append(format.padding(*field, out.size()), '\0');
    if (field->kind == Kind::filler) {
      out += '\0';
    } else if (field->kind == Kind::chars || field->kind == Kind::c_string) {
      const std::string_view text = text_argument(lua, ++argument);
      luaL_argcheck(lua, text.size() >= field->size, argument + 1, "string too short");
      out += field->size == 0 ? text : text.substr(0, field->size);
      if (field->kind == Kind::c_string) out += '\0';
    } else {
      const std::uint64_t bits = bits_of(*field, luaL_checknumber(lua, ++argument));
      const std::size_t start = out.size();
      out.append(field->size, '\0');
      for (std::size_t i = 0; i < std::min(field->size, sizeof bits); ++i) {
        out[start + format.position(*field, i)] = static_cast<char>(bits >> 8 * i);
      }
    }
    need_memory(lua, out.size());
  }
  push(lua, out);
  return 1;
}

/// "c0" takes its size from the value before it, which it replaces.
std::size_t take_previous_size(lua_State* lua, int values) {
  if (values == 0 || lua_isnumber(lua, -1) == 0) raise(lua, "format 'c0' needs a previous size");
  const auto size = static_cast<std::size_t>(truncated(lua_tonumber(lua, -1)));
  lua_pop(lua, 1);
  return size;
}

int unpack(lua_State* lua) {
  Format format(lua);
  const std::string_view data = text_argument(lua, 2);
  const lua_Integer start = luaL_optinteger(lua, 3, 1);
  luaL_argcheck(lua, start > 0, 3, "offset must be 1 or greater");
  auto offset = static_cast<std::size_t>(start - 1);
  const auto take = [&](std::size_t size) {
    luaL_argcheck(lua, size <= data.size() && offset <= data.size() - size, 2,
                  "data string too short");
    offset += size;
    return data.substr(offset - size, size);
  };

  const int arguments = lua_gettop(lua);
  while (const auto field = format.next()) {
    luaL_checkstack(lua, 2, "too many results");
    take(format.padding(*field, offset));
    const std::string_view bytes = take(field->size);
    if (field->kind == Kind::chars) {
      push(lua,
           field->size > 0 ? bytes : take(take_previous_size(lua, lua_gettop(lua) - arguments)));
    } else if (field->kind == Kind::c_string) {
      const std::size_t end = data.find('\0', offset);
      if (end == std::string_view::npos) raise(lua, "unfinished string in data");
      push(lua, take(end - offset));
      take(1);
    } else if (field->kind != Kind::filler) {
      std::uint64_t bits = 0;
      for (std::size_t i = 0; i < std::min(field->size, sizeof bits); ++i) {
        bits |= std::uint64_t{static_cast<std::uint8_t>(bytes[format.position(*field, i)])}
                << 8 * i;
      }
      lua_pushnumber(lua, number_of(*field, bits));
    }
  }
  lua_pushnumber(lua, static_cast<double>(offset + 1));
  return lua_gettop(lua) - arguments;
}

int size(lua_State* lua) {
  Format format(lua);
  std::size_t total = 0;
  while (const auto field = format.next()) {
    luaL_argcheck(lua, field->kind != Kind::c_string, 1, "option 's' has no fixed size");
    luaL_argcheck(lua, field->kind != Kind::chars || field->size > 0, 1,
                  "option 'c0' has no fixed size");
    total += format.padding(*field, total) + field->size;
  }
  lua_pushnumber(lua, static_cast<double>(total));
  return 1;
}

}  // namespace

void push_struct(lua_State* lua) {
  lua_newtable(lua);
  set_function(lua, "pack", pack);
  set_function(lua, "unpack", unpack);
  set_function(lua, "size", size);
}

}  // namespace mayfly::store::lua
