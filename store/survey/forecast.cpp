#include "store/survey/forecast.h"

#include <algorithm>
#include <numeric>

namespace mayfly::store {

void Forecast::add(const Deadlines& deadlines) {
  // Negative if the clock was set back.
  const std::int64_t age = (now_ - deadlines.first).count();
  const std::int64_t end = std::min(horizon.count(), std::ssize(deadlines.by_second) - age);
  for (std::int64_t second = std::max<std::int64_t>(0, -age); second < end; ++second) {
    by_second_[static_cast<std::size_t>(second)] +=
        deadlines.by_second[static_cast<std::size_t>(second + age)];
  }
}

std::vector<Forecast::Bin> Forecast::bins(std::chrono::seconds span,
                                          std::chrono::seconds width) const {
  std::vector<Bin> bins;
  for (auto start = std::chrono::seconds(0); start + width <= span; start += width) {
    const auto begin = by_second_.begin() + start.count();
    const auto end = begin + width.count();
    const auto peak = std::max_element(begin, end);
    bins.push_back({std::accumulate(begin, end, std::uint64_t{0}), *peak,
                    std::chrono::seconds(peak - by_second_.begin())});
  }
  return bins;
}

}  // namespace mayfly::store
