#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "resp/numbers.h"

/// Byte strings laid end to end. The first byte of each says what follows:
///
///     0x00-0x7f  that many bytes
///     0x80-0xef  nothing: it is one of the integers 0 to 111
///     0xf0-0xf7  an integer of 1 to 8 bytes
///     0xf8-0xfb  a length of 1 to 4 bytes, then that many bytes
///
/// A string has one encoding only, so strings are compared without being decoded.
namespace mayfly::store::packed {

inline constexpr unsigned tiny_integer = 0x80;
inline constexpr unsigned wide_integer = 0xf0;
inline constexpr unsigned long_string = 0xf8;

/// The bytes that `value` needs, with its sign.
inline std::size_t width_of(std::int64_t value) {
  return std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value)) / 8 + 1;
}

inline void store_integer(char* at, std::size_t width, std::int64_t value) {
  for (std::size_t i = 0; i < width; ++i, value >>= 8) at[i] = static_cast<char>(value);
}

inline std::int64_t load_integer(const char* at, std::size_t width) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): the last byte carries the sign.
  std::int64_t value = static_cast<signed char>(at[width - 1]);
  for (std::size_t i = width - 1; i-- > 0;) value = value << 8 | static_cast<std::uint8_t>(at[i]);
  return value;
}

/// A string on its way out. Its view lasts while both this object and the packed bytes do.
class Text {
 public:
  explicit Text(std::string_view bytes) : bytes_(bytes.data()), size_(bytes.size()) {}
  explicit Text(std::int64_t value) : spelled_(true) {
    size_ = static_cast<std::size_t>(std::to_chars(digits_.begin(), digits_.end(), value).ptr -
                                     digits_.begin());
  }

  std::string_view view() const { return {spelled_ ? digits_.data() : bytes_, size_}; }

 private:
  const char* bytes_ = nullptr;
  std::size_t size_;
  std::array<char, 20> digits_{};
  bool spelled_ = false;
};

/// A string on its way in, or one to look for. It points into the text that it was made from.
class Item {
 public:
  explicit Item(std::string_view text) {
    // Most strings are turned away by their first byte.
    const bool numeric = !text.empty() && text[0] <= '9' && text[0] >= '-';
    const auto value = numeric ? resp::parse_integer(text) : std::nullopt;
    value ? encode(*value) : encode(text);
  }
  explicit Item(std::int64_t value) { encode(value); }
  /// Stays a string even if it spells an integer, so that `plain_at` can point into it.
  static Item plain(std::string_view text) {
    Item item;
    item.encode(text);
    return item;
  }

  std::size_t size() const { return head_size_ + body_.size(); }

  /// Writes `size()` bytes and returns their end.
  char* write(char* at) const {
    for (std::size_t i = 0; i < head_size_; ++i) *at++ = head_[i];
    // A value may be written over itself.
    return std::char_traits<char>::move(at, body_.data(), body_.size()) + body_.size();
  }

  /// Whether this is the string that is encoded at `at`.
  bool is_at(const char* at) const {
    if (at[0] != head_[0]) return false;
    for (std::size_t i = 1; i < head_size_; ++i) {
      if (at[i] != head_[i]) return false;
    }
    // Members tend to share a prefix, so the last byte tells them apart soonest.
    return body_.empty() || (at[size() - 1] == body_.back() &&
                             std::memcmp(at + head_size_, body_.data(), body_.size()) == 0);
  }

 private:
  Item() = default;

  void encode(std::int64_t value) {
    if (value < 0 || value >= wide_integer - tiny_integer) return set_head(wide_integer, value);
    head_[0] = static_cast<char>(tiny_integer + value);
  }
  void encode(std::string_view text) {
    body_ = text;
    head_[0] = static_cast<char>(text.size());
    if (text.size() >= tiny_integer) set_head(long_string, std::ssize(text));
  }
  void set_head(unsigned kind, std::int64_t number) {
    const std::size_t width = width_of(number);
    head_[0] = static_cast<char>(kind + width - 1);
    store_integer(&head_[1], width, number);
    head_size_ = 1 + width;
  }

  std::string_view body_;
  std::size_t head_size_ = 1;
  std::array<char, 9> head_{};
};

/// The string at `at`, which is known not to be encoded as an integer.
inline std::string_view plain_at(const char* at) {
  const auto first = static_cast<std::uint8_t>(*at);
  if (first < tiny_integer) return {at + 1, first};
  const std::size_t width = first - long_string + 1;
  return {at + 1 + width, static_cast<std::size_t>(load_integer(at + 1, width))};
}

inline std::optional<std::int64_t> integer_at(const char* at) {
  const auto first = static_cast<std::uint8_t>(*at);
  if (first < tiny_integer || first >= long_string) return std::nullopt;
  if (first < wide_integer) return first - tiny_integer;
  return load_integer(at + 1, first - wide_integer + 1);
}

inline Text text_at(const char* at) {
  const auto value = integer_at(at);
  return value ? Text(*value) : Text(plain_at(at));
}

/// The bytes that the string at `at` takes up.
inline std::size_t size_at(const char* at) {
  const auto first = static_cast<std::uint8_t>(*at);
  if (first < tiny_integer) return 1U + first;
  if (first < wide_integer) return 1;
  if (first < long_string) return first - wide_integer + 2;
  return first - long_string + 2 + plain_at(at).size();
}

/// Walks forwards through packed strings.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes, std::size_t offset = 0)
      : bytes_(bytes), offset_(offset) {}

  bool done() const { return offset_ >= bytes_.size(); }
  std::size_t offset() const { return offset_; }
  const char* at() const { return bytes_.data() + offset_; }

  void skip(std::size_t count = 1) {
    for (; count > 0; --count) offset_ += size_at(at());
  }
  Text next() {
    const char* const start = at();
    skip();
    return text_at(start);
  }

  /// Stops at `item`, looking at every `stride`th string. Returns false, at the end, if none is it.
  bool seek(const Item& item, std::size_t stride = 1) {
    while (!done() && !item.is_at(at())) skip(stride);
    return !done();
  }

 private:
  std::string_view bytes_;
  std::size_t offset_;
};

}  // namespace mayfly::store::packed
