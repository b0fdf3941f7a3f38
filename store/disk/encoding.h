#pragma once

#include <cstdint>
#include <string_view>

#include "resp/buffer.h"
#include "store/basics.h"
#include "store/disk/files.h"

/// The two things that stored data is made of: numbers, seven bits a byte with the lowest first,
/// and byte strings after their length.
namespace mayfly::store {

inline constexpr std::size_t longest_number = 10;

inline char* put_number(char* at, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  return at;
}

class Encoder {
 public:
  explicit Encoder(resp::Buffer& out) : out_(out) {}

  void number(std::uint64_t value) {
    char* const start = out_.room(longest_number).data();
    out_.commit(static_cast<std::size_t>(put_number(start, value) - start));
  }
  void text(std::string_view bytes) {
    char* const start = out_.room(longest_number + bytes.size()).data();
    char* const body = put_number(start, bytes.size());
    out_.commit(static_cast<std::size_t>(body - start) + bytes.copy(body, bytes.size()));
  }
  /// Zero stands for `never`.
  void instant(Instant time) {
    number(time == never ? 0 : static_cast<std::uint64_t>(unix_millis(time)) + 1);
  }

 private:
  resp::Buffer& out_;
};

/// Throws Damage rather than read past the end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  std::size_t remaining() const { return rest_.size(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64 && !done(); shift += 7) {
      const auto byte = static_cast<std::uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    throw Damage("a number is cut short");
  }
  std::uint64_t number_below(std::uint64_t bound) {
    const std::uint64_t value = number();
    if (value >= bound) throw Damage("a number is out of range");
    return value;
  }
  std::string_view text() {
    const std::uint64_t size = number();
    if (size > rest_.size()) throw Damage("a string is cut short");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  Instant instant() {
    const std::uint64_t value = number_below(std::uint64_t{1} << 63);
    return value == 0 ? never : Instant(Millis(static_cast<std::int64_t>(value - 1)));
  }

 private:
  std::string_view rest_;
};

}  // namespace mayfly::store
