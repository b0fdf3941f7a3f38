#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "resp/buffer.h"

namespace mayfly::resp {

enum class Protocol : std::uint8_t { resp2 = 2, resp3 = 3 };

/// Appends replies to a buffer. Each call writes the RESP3 type, or its RESP2 stand-in.
class Writer {
 public:
  Writer(Buffer& out, Protocol protocol) : out_(&out), protocol_(protocol) {}

  Protocol protocol() const { return protocol_; }
  bool resp3() const { return protocol_ == Protocol::resp3; }
  Buffer& buffer() { return *out_; }

  void ok() { raw("+OK\r\n"); }
  /// Line breaks in `text` become spaces, so that users' text cannot forge a reply.
  void status(std::string_view text) { line('+', text); }
  /// `text` starts with its code, as in "ERR syntax error".
  void error(std::string_view text) { line('-', text); }

  void integer(std::integral auto value) { header(':', static_cast<std::int64_t>(value)); }
  void real(double value);
  void boolean(bool value) { resp3() ? raw(value ? "#t\r\n" : "#f\r\n") : integer(value); }

  void bulk(std::string_view text) {
    char* const begin = out_->room(longest_header + text.size() + 2).data();
    char* at = put_header(begin, '$', static_cast<std::int64_t>(text.size()));
    at = put_line_end(at + text.copy(at, text.size()));
    out_->commit(static_cast<std::size_t>(at - begin));
  }
  void bulk_or_null(std::optional<std::string_view> text) { text ? bulk(*text) : null(); }
  /// Plain text meant to be shown as it is, like INFO's.
  void verbatim(std::string_view text);

  void null() { resp3() ? raw("_\r\n") : raw("$-1\r\n"); }
  void null_array() { resp3() ? raw("_\r\n") : raw("*-1\r\n"); }

  void array(std::size_t count) { header('*', static_cast<std::int64_t>(count)); }
  void set(std::size_t count) { header(resp3() ? '~' : '*', static_cast<std::int64_t>(count)); }
  void push(std::size_t count) { header(resp3() ? '>' : '*', static_cast<std::int64_t>(count)); }
  void map(std::size_t pairs) {
    resp3() ? header('%', static_cast<std::int64_t>(pairs)) : array(pairs * 2);
  }

  /// An array of bulk strings, which is also the form of a request.
  template <class Strings>
  void bulks(const Strings& strings) {
    array(std::size(strings));
    for (const auto& text : strings) bulk(text);
  }

  /// For a count that is known only afterwards: take a mark, write the elements, then call
  /// `array_at`, `set_at` or `map_at`. Close inner marks before outer ones.
  std::size_t mark() const { return out_->size(); }
  void array_at(std::size_t mark, std::size_t count) { header_at(mark, '*', count); }
  void set_at(std::size_t mark, std::size_t count) { header_at(mark, resp3() ? '~' : '*', count); }
  void map_at(std::size_t mark, std::size_t pairs) {
    resp3() ? header_at(mark, '%', pairs) : array_at(mark, pairs * 2);
  }

  /// Bytes that are already encoded.
  void raw(std::string_view encoded) { out_->append(encoded); }

 private:
  static constexpr std::size_t longest_header = 24;

  static char* put_line_end(char* at) {
    std::memcpy(at, "\r\n", 2);  // NOLINT(bugprone-not-null-terminated-result)
    return at + 2;
  }
  static char* put_header(char* at, char type, std::int64_t value) {
    *at = type;
    return put_line_end(std::to_chars(at + 1, at + longest_header - 2, value).ptr);
  }
  void header(char type, std::int64_t value) {
    char* const begin = out_->room(longest_header).data();
    out_->commit(static_cast<std::size_t>(put_header(begin, type, value) - begin));
  }
  void header_at(std::size_t mark, char type, std::size_t count);
  void line(char type, std::string_view text);

  Buffer* out_;
  Protocol protocol_;
};

}  // namespace mayfly::resp
