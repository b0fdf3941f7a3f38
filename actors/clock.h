#pragma once

#include <chrono>

#include "store/basics.h"

namespace mayfly::actors {

using SteadyTime = std::chrono::steady_clock::time_point;

/// Deadlines are on the wall clock, which may step. Waiting is on the steady one.
/// Tests override both.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual store::PreciseInstant wall() const {
    return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  }
  virtual SteadyTime steady() const { return std::chrono::steady_clock::now(); }

  /// How long until `deadline` has passed, which takes its whole millisecond. At most `longest`.
  std::chrono::microseconds until_past(store::Instant deadline, store::Millis longest) const {
    const store::PreciseInstant now = wall();
    if (deadline >= std::chrono::floor<store::Millis>(now) + longest) return longest;
    return std::max(deadline + store::Millis(1) - now, std::chrono::microseconds(0));
  }
};

}  // namespace mayfly::actors
