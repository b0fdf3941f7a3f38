#pragma once

#include "store/survey/census.h"

namespace mayfly::store {

/// The keys that fall due in the coming day, in all partitions.
class Forecast {
 public:
  static constexpr std::chrono::seconds horizon = std::chrono::days(1);

  /// A stretch of time. Its busiest second keeps a storm from vanishing in the average.
  struct Bin {
    std::uint64_t keys = 0;
    std::uint32_t peak = 0;
    /// From now.
    std::chrono::seconds peak_after{};
  };

  explicit Forecast(Second now) : now_(now), by_second_(horizon.count()) {}

  void add(const Deadlines& deadlines);
  /// Divides the `span` from now, which is within the horizon, into bins of `width`.
  std::vector<Bin> bins(std::chrono::seconds span, std::chrono::seconds width) const;

 private:
  Second now_;
  std::vector<std::uint32_t> by_second_;
};

}  // namespace mayfly::store
