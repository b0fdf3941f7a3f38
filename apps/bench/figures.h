#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <string_view>
#include <vector>

namespace mayfly::bench {

/// What a measurement found. Each name ends in its unit, if it has one.
using Figures = std::map<std::string_view, double>;

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Milliseconds = std::chrono::duration<double, std::milli>;

/// The least of `samples` that `share` of them do not exceed. Needs at least one.
inline double percentile(std::vector<double>& samples, double share) {
  const double rank = std::ceil(share * static_cast<double>(samples.size()));
  const auto place = samples.begin() + static_cast<std::ptrdiff_t>(rank) - 1;
  std::nth_element(samples.begin(), place, samples.end());
  return *place;
}

inline void add_latencies(Figures& figures, std::vector<double> milliseconds) {
  if (milliseconds.empty()) return;
  figures["p50_ms"] = percentile(milliseconds, 0.5);
  figures["p99_ms"] = percentile(milliseconds, 0.99);
  figures["worst_ms"] = percentile(milliseconds, 1);
}

}  // namespace mayfly::bench
