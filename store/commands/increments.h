#pragma once

#include <cmath>
#include <string>

#include "store/arguments.h"

/// The arithmetic of INCRBY, HINCRBY and their FLOAT forms.
namespace mayfly::store {

inline std::int64_t checked_sum(std::int64_t value, std::int64_t increment) {
  if (__builtin_add_overflow(value, increment, &value)) {
    refuse("ERR increment or decrement would overflow");
  }
  return value;
}

inline long double to_long_double(std::string_view text, std::string_view error = not_a_float) {
  const auto value = resp::parse_long_double(text);
  if (!value) refuse(error);
  return *value;
}

/// The sum as it is stored and replied.
inline std::string checked_sum_text(long double value, long double increment) {
  if (!std::isfinite(value + increment)) refuse("ERR increment would produce NaN or Infinity");
  return resp::format_long_double(value + increment);
}

}  // namespace mayfly::store
