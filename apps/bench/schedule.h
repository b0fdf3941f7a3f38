#pragma once

#include <cstdint>
#include <string_view>

#include "connection.h"
#include "figures.h"

namespace mayfly::bench {

inline constexpr std::string_view due_prefix = "due:";
inline constexpr std::string_view stored_value = "0123456789abcdef0123456789abcdef";

/// The keys due:000000000000 and up, whose deadlines are spread evenly over a window.
struct Schedule {
  std::int64_t keys = 10'000;
  /// The first deadline, in Unix milliseconds.
  std::int64_t start_ms = 0;
  std::int64_t window_ms = 0;

  std::int64_t deadline(std::int64_t key) const { return start_ms + key * window_ms / keys; }
  /// The wall clock, as milliseconds after the first deadline.
  double now() const;
  /// Throws if the first deadline has passed, since the measurement would miss its beginning.
  void require_ahead() const;
  void sleep_until_nearly_due() const;
};

/// Writes the keys, with a first deadline that falls soon after the last is written.
Figures plant(const Address& address, Schedule schedule);

}  // namespace mayfly::bench
