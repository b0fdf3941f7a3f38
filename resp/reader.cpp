#include "resp/reader.h"

#include <limits>

#include "resp/numbers.h"

namespace mayfly::resp {
namespace {

std::int64_t number_in(std::string_view line) {
  const auto number = parse_integer(line);
  if (!number) throw ProtocolError("invalid number in a reply");
  return *number;
}

std::int64_t length_in(std::string_view line) {
  const std::int64_t length = number_in(line);
  if (length < -1 || length > std::numeric_limits<std::uint32_t>::max()) {
    throw ProtocolError("invalid length in a reply");
  }
  return length;
}

}  // namespace

std::optional<Token> read_token(std::string_view& input) {
  // Headers are a few bytes long, where a loop beats a call to memchr.
  std::size_t line_end = 1;
  while (line_end < input.size() && input[line_end] != '\r') ++line_end;
  std::size_t size = line_end + 2;
  if (size > input.size()) return std::nullopt;

  const std::string_view line = input.substr(1, line_end - 1);
  Token token{static_cast<Type>(input[0])};
  switch (token.type) {
    case Type::status:
    case Type::error:
    case Type::real:
    case Type::big_number: token.text = line; break;
    case Type::null: break;
    case Type::boolean: token.number = line == "t" ? 1 : 0; break;
    case Type::integer: token = {Type::integer, line, number_in(line)}; break;
    case Type::array:
    case Type::map:
    case Type::set:
    case Type::push:
      token.number = length_in(line);
      if (token.number < 0) token = {};
      break;
    case Type::bulk:
    case Type::verbatim: {
      const std::int64_t length = length_in(line);
      if (length < 0) {
        token = {};
        break;
      }
      token.text = input.substr(size, static_cast<std::size_t>(length));
      size += static_cast<std::size_t>(length) + 2;
      if (size > input.size()) return std::nullopt;
      break;
    }
    default: throw ProtocolError("unknown reply type");
  }
  input.remove_prefix(size);
  return token;
}

std::optional<std::string_view> skip_reply(std::string_view& input) {
  std::string_view rest = input;
  for (std::int64_t left = 1; left > 0; --left) {
    const auto token = read_token(rest);
    if (!token) return std::nullopt;
    left += token->children();
  }
  const std::string_view reply = input.substr(0, input.size() - rest.size());
  input = rest;
  return reply;
}

std::optional<Reply> read_reply(std::string_view& input) {
  std::string_view rest = input;
  const auto fill = [](Reply& node, const Token& token) {
    node = {token.type, std::string(token.text), token.number};
  };
  Reply reply;
  if (!read_tree(reply, rest, fill)) return std::nullopt;
  input = rest;
  return reply;
}

}  // namespace mayfly::resp
