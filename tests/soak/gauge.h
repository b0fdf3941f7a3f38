#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/soak/fault.h"

namespace mayfly::test::soak {

/// Readings of something that must stay level over a server's life.
struct Gauge {
  static constexpr std::size_t fewest_readings = 6;

  /// The first third of the readings is warm-up. A leak lifts the lowest of the last third above
  /// the lowest of the second, which a passing peak does not.
  void check() const {
    if (readings.size() < fewest_readings) throw std::logic_error("too few readings of " + name);
    if (growth() > allowance) throw Fault(name + " grew by " + std::to_string(growth()));
  }

  std::int64_t growth() const {
    const auto third = std::ssize(readings) / 3;
    const auto last = readings.end() - third;
    return *std::min_element(last, readings.end()) - *std::min_element(last - third, last);
  }

  std::string name;
  std::int64_t allowance = 0;
  std::vector<std::int64_t> readings;
};

}  // namespace mayfly::test::soak
