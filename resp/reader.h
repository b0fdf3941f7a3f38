#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace mayfly::resp {

/// Bytes that break the protocol. The message names the cause.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Each type is the byte that starts it on the wire. RESP2's two nulls read as `null`.
enum class Type : char {
  status = '+',
  error = '-',
  integer = ':',
  bulk = '$',
  array = '*',
  null = '_',
  real = ',',
  boolean = '#',
  big_number = '(',
  verbatim = '=',
  map = '%',
  set = '~',
  push = '>',
};

/// A scalar, or the header of an aggregate.
struct Token {
  Type type = Type::null;
  /// The content of a string, or the digits of a number.
  std::string_view text;
  /// The value of an integer or boolean, or how many elements (for a map, pairs) follow.
  std::int64_t number = 0;

  /// How many further replies belong to this one.
  std::int64_t children() const {
    if (type == Type::map) return number * 2;
    return type == Type::array || type == Type::set || type == Type::push ? number : 0;
  }
};

/// A whole reply. A map's keys and values alternate in `elements`.
struct Reply {
  Type type = Type::null;
  std::string text;
  std::int64_t number = 0;
  std::vector<Reply> elements;

  bool operator==(const Reply&) const = default;
};

inline constexpr int deepest_reply = 256;

// Each of these takes from the front of `input`. If more bytes are needed it returns nothing and
// leaves `input` as it was. Malformed bytes throw ProtocolError.

std::optional<Token> read_token(std::string_view& input);
/// The bytes of one whole reply, without decoding it.
std::optional<std::string_view> skip_reply(std::string_view& input);
std::optional<Reply> read_reply(std::string_view& input);

/// Reads one reply into any tree with `elements`, calling `fill(Tree&, const Token&)` for each
/// node. Returns false if more bytes are needed, with some of `input` taken.
template <class Tree, class Fill>
bool read_tree(Tree& tree, std::string_view& input, const Fill& fill, int depth = 0) {
  constexpr std::size_t shortest_reply = 3;
  if (depth > deepest_reply) throw ProtocolError("reply is nested too deeply");
  const auto token = read_token(input);
  if (!token) return false;
  fill(tree, *token);
  auto left = static_cast<std::size_t>(token->children());
  tree.elements.reserve(std::min(left, input.size() / shortest_reply));
  for (; left > 0; --left) {
    if (!read_tree(tree.elements.emplace_back(), input, fill, depth + 1)) return false;
  }
  return true;
}

}  // namespace mayfly::resp
