#include "resp/request_parser.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <cstring>

#include "resp/numbers.h"
#include "resp/words.h"

namespace mayfly::resp {
namespace {

constexpr const char* bad_count = "invalid multibulk length";
constexpr const char* bad_length = "invalid bulk length";

[[noreturn]] void refuse(const std::string& cause) { throw ProtocolError(cause); }

[[gnu::noinline]] const char* read_any_header(const char* at, const char* end, std::int64_t& value,
                                              const char* complaint) {
  constexpr std::size_t longest_header = 32;
  const std::string_view rest = std::string_view(at + 1, end).substr(0, longest_header);
  const std::size_t line_end = rest.find("\r\n");
  if (line_end == std::string_view::npos) {
    if (rest.size() == longest_header || rest.contains('\n')) {
      refuse(complaint);
    }
    return nullptr;
  }
  const auto number = parse_integer(rest.substr(0, line_end));
  if (!number) refuse(complaint);
  value = *number;
  return at + line_end + 3;
}

/// Reads a line such as "$5\r\n" and returns its end, or null if it is incomplete.
/// Nearly all have one or two digits, which are read without a loop.
inline const char* read_header(const char* at, const char* end, std::int64_t& value,
                               const char* complaint) {
  if (end - at >= 5 && at[1] >= '1' && at[1] <= '9') {
    value = at[1] - '0';
    if (std::memcmp(at + 2, "\r\n", 2) == 0) return at + 4;
    if (at[2] >= '0' && at[2] <= '9' && std::memcmp(at + 3, "\r\n", 2) == 0) {
      value = value * 10 + (at[2] - '0');
      return at + 5;
    }
  }
  return read_any_header(at, end, value, complaint);
}

/// Passes up to `missing` whole arguments to `take`, and returns where it stopped.
template <class Take>
const char* read_arguments(const char* at, const char* end, std::size_t& missing,
                           const RequestLimits& limits, Take take) {
  for (; missing > 0 && at != end; --missing) {
    if (*at != '$') refuse(fmt::format("expected '$', got '{}'", *at));
    std::int64_t length = 0;
    const char* const text = read_header(at, end, length, bad_length);
    if (text == nullptr) break;
    if (static_cast<std::size_t>(length) > limits.longest_argument) {
      refuse(length < 0 ? bad_length : fmt::format("{} bulk length", limits.excess));
    }
    if (end - text < length + 2) break;
    if (std::memcmp(text + length, "\r\n", 2) != 0) refuse("invalid CRLF in request");
    take(text, static_cast<std::size_t>(length));
    at = text + length + 2;
  }
  return at;
}

/// A web page can make a browser send these, with commands in the method or the body.
bool is_http(std::span<const std::string_view> words) {
  if (words.empty()) return false;
  const auto is = [&](absl::string_view name) {
    return absl::EqualsIgnoreCase({words[0].data(), words[0].size()}, name);
  };
  if (is("post") || is("host:")) return true;
  return words.size() == 3 && words[2].starts_with("HTTP/") &&
         (words[1].starts_with('/') || words[1] == "*" || is("connect") ||
          words[1].contains("://"));
}

}  // namespace

std::size_t RequestParser::parse(std::span<char> input, const RequestLimits& limits,
                                 std::vector<std::string_view>& args) {
  if (input.empty()) return 0;
  if (input[0] != '*') return parse_line(input, args);
  return parse_array({input.data(), input.size()}, limits, args);
}

std::size_t RequestParser::parse_array(std::string_view input, const RequestLimits& limits,
                                       std::vector<std::string_view>& args) {
  const char* const begin = input.data();
  const char* const end = begin + input.size();
  const auto offset = [begin](const char* at) { return static_cast<std::size_t>(at - begin); };
  if (missing_args_ > 0) {
    checked_bytes_ = offset(read_arguments(begin + checked_bytes_, end, missing_args_, limits,
                                           [](const char*, std::size_t) {}));
    if (missing_args_ > 0) return 0;
    checked_bytes_ = 0;
  }

  std::int64_t count = 0;
  const char* at = read_header(begin, end, count, bad_count);
  if (at == nullptr) return 0;
  if (count <= 0) return offset(at);
  auto missing = static_cast<std::size_t>(count);
  if (missing > limits.most_words) refuse(fmt::format("{} multibulk length", limits.excess));

  const std::size_t before = args.size();
  at = read_arguments(at, end, missing, limits,
                      [&](const char* text, std::size_t size) { args.emplace_back(text, size); });
  if (missing == 0) return offset(at);
  args.resize(before);
  checked_bytes_ = offset(at);
  missing_args_ = missing;
  return 0;
}

std::size_t RequestParser::parse_line(std::span<char> input, std::vector<std::string_view>& args) {
  const std::string_view text(input.data(), std::min(input.size(), longest_inline_line + 2));
  const std::size_t line_end = text.find('\n', checked_bytes_);
  if (line_end == std::string_view::npos) {
    if (text.size() > longest_inline_line + 1) refuse("too big inline request");
    checked_bytes_ = text.size();
    return 0;
  }
  checked_bytes_ = 0;

  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::size_t start = text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  const std::size_t before = args.size();
  if (!split_words(input.subspan(start, line_end - start), args)) {
    refuse("unbalanced quotes in request");
  }
  if (is_http(std::span(args).subspan(before))) refuse("this port speaks RESP, not HTTP");
  return line_end + 1;
}

}  // namespace mayfly::resp
