#pragma once

#include <algorithm>
#include <chrono>

#include "store/shared/histogram.h"

namespace mayfly::store {

inline constexpr auto lag_bounds = [] {
  using namespace std::chrono_literals;
  return std::to_array<std::chrono::microseconds>(
      {2ms, 3ms, 4ms, 5ms, 10ms, 25ms, 50ms, 100ms, 250ms, 500ms, 1s, 5s, 10s, 30s});
}();

enum class Count : std::uint8_t {
  commands,
  errors,
  changes,
  hits,
  misses,
  expired_keys,
  expired_fields,
  evicted_keys,
  moved_records,
  connections_accepted,
  connections_rejected,
  failed_logins,
  bytes_in,
  bytes_out,
  input_limit_disconnections,
  output_limit_disconnections,
};

inline constexpr std::size_t counter_count =
    static_cast<std::size_t>(Count::output_limit_disconnections) + 1;

/// One core's counts, or the sum of several. Only that core adds; any thread may read.
class alignas(64) Counters {
 public:
  void add(Count count, std::uint64_t amount = 1) {
    values_[static_cast<std::size_t>(count)] += amount;
  }
  std::uint64_t operator[](Count count) const { return values_[static_cast<std::size_t>(count)]; }

  Counters& operator+=(const Counters& other) {
    for (std::size_t i = 0; i < counter_count; ++i) values_[i] += other.values_[i];
    lag += other.lag;
    return *this;
  }
  Counters& operator-=(const Counters& other) {
    for (std::size_t i = 0; i < counter_count; ++i) values_[i] -= other.values_[i];
    lag -= other.lag;
    return *this;
  }

  /// From each deadline to the removal.
  Histogram<lag_bounds> lag;

 private:
  std::array<Tally, counter_count> values_;
};

}  // namespace mayfly::store
