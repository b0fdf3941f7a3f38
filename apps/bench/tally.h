#pragma once

#include <charconv>
#include <optional>

#include "schedule.h"

namespace mayfly::bench {

/// When each planted key was announced.
class Tally {
 public:
  explicit Tally(const Schedule& schedule)
      : schedule_(schedule), arrivals_(static_cast<std::size_t>(schedule.keys)) {}

  bool complete() const { return announced_ == schedule_.keys; }

  void add(std::string_view name, double now) {
    if (!name.starts_with(due_prefix)) return;
    std::size_t key = arrivals_.size();
    std::from_chars(name.data() + due_prefix.size(), name.data() + name.size(), key);
    if (key >= arrivals_.size()) return;
    ++(arrivals_[key] ? repeated_ : announced_);
    if (!arrivals_[key]) arrivals_[key] = now;
  }

  Figures figures(double now) const {
    std::vector<double> lags;
    std::int64_t key = 0;
    std::int64_t early = 0;
    for (const auto& arrival : arrivals_) {
      const auto deadline = static_cast<double>(schedule_.deadline(key++) - schedule_.start_ms);
      lags.push_back(arrival.value_or(now) - deadline);
      if (arrival && lags.back() < 0) ++early;
    }
    Figures figures{{"announced", static_cast<double>(announced_)},
                    {"repeated", static_cast<double>(repeated_)},
                    {"early", static_cast<double>(early)}};
    add_latencies(figures, std::move(lags));
    return figures;
  }

 private:
  Schedule schedule_;
  std::vector<std::optional<double>> arrivals_;
  std::int64_t announced_ = 0;
  std::int64_t repeated_ = 0;
};

}  // namespace mayfly::bench
