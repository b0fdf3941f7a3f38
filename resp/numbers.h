#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Numbers as the protocol spells them.
namespace mayfly::resp {

/// Accepts only the canonical form: no plus sign, spaces, leading zeros or "-0".
inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (text.size() > 1 && text[text[0] == '-' ? 1 : 0] == '0') return std::nullopt;
  return value;
}

/// Accepts "inf" with either sign; refuses NaN and what overflows or underflows to zero.
std::optional<double> parse_double(std::string_view text);

/// The precision that INCRBYFLOAT and HINCRBYFLOAT count in. Refuses as `parse_double` does.
std::optional<long double> parse_long_double(std::string_view text);
std::string format_long_double(long double value);

/// The text of a number, held without allocating.
class NumberText {
 public:
  explicit NumberText(std::int64_t value)
      : size_(static_cast<std::size_t>(
            std::to_chars(text_.data(), text_.data() + text_.size(), value).ptr - text_.data())) {}
  /// The shortest text that reads back as the same double.
  explicit NumberText(double value);

  std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 40> text_;
  std::size_t size_ = 0;
};

}  // namespace mayfly::resp
