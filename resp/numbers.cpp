#include "resp/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>

namespace mayfly::resp {

std::optional<double> parse_double(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || std::isnan(value)) return std::nullopt;
  if (std::isinf(value) && text.find_first_of("iI") == std::string_view::npos) return std::nullopt;
  if (value == 0 && text.find_first_of("123456789") < text.find_first_of("eE")) return std::nullopt;
  return value;
}

std::optional<long double> parse_long_double(std::string_view text) {
  constexpr std::size_t longest = 5 * 1024 - 1;
  if (text.empty() || text.size() > longest || std::isspace(static_cast<unsigned char>(text[0]))) {
    return std::nullopt;
  }
  const std::string terminated(text);
  char* stop = nullptr;
  errno = 0;
  const long double value = std::strtold(terminated.c_str(), &stop);
  const bool out_of_range = errno == ERANGE && (std::isinf(value) || value == 0);
  if (stop != terminated.c_str() + text.size() || out_of_range || std::isnan(value)) {
    return std::nullopt;
  }
  return value;
}

std::string format_long_double(long double value) {
  std::array<char, 5 * 1024> digits;
  const auto result = std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                    std::chars_format::fixed, 17);
  std::string text(digits.data(), result.ptr);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text == "-0" ? "0" : text;
}

NumberText::NumberText(double value) {
  char* const begin = text_.data();
  char* const end = begin + text_.size();
  const auto finish = [&](const char* stop) { size_ = static_cast<std::size_t>(stop - begin); };
  if (!std::isfinite(value) || (std::abs(value) < 0x1p52 && value == std::trunc(value))) {
    finish(value == 0 || !std::isfinite(value)
               ? std::to_chars(begin, end, value).ptr
               : std::to_chars(begin, end, static_cast<std::int64_t>(value)).ptr);
    return;
  }
  if (std::abs(value) <= 0x1p62 && value == std::trunc(value)) {
    finish(std::to_chars(begin, end, static_cast<std::int64_t>(value)).ptr);
    return;
  }

  // Valkey picks between plain and scientific notation by where the last digit stands.
  char* const stop = std::to_chars(begin, end, value, std::chars_format::scientific).ptr;
  char* const mark = std::find(begin, stop, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), stop, exponent);
  const auto digits = std::count_if(begin, mark, [](char c) { return c >= '0' && c <= '9'; });
  const auto last_digit = exponent - digits + 1;
  if (last_digit >= 0 && last_digit < 8) {
    finish(std::fill_n(std::remove(begin, mark, '.'), last_digit, '0'));
  } else if (last_digit < 0 && (last_digit > -7 || std::abs(exponent) < 4)) {
    finish(std::to_chars(begin, end, value, std::chars_format::fixed).ptr);
  } else {
    finish(fmt::format_to(mark, "e{:+}", exponent));
  }
}

}  // namespace mayfly::resp
