#pragma once

#include <optional>

#include "tests/soak/model.h"

namespace mayfly::test::soak {

/// Unix microseconds, on the clock that the server's deadlines follow.
using Micros = std::int64_t;

/// Commands that take effect at one moment between `sent` and `ended`.
struct Operation {
  std::vector<Words> commands;
  Micros sent = 0;
  Micros ended = INT64_MAX;
  /// The commands' replies, joined. Without one it may not have run, and then neither has the rest
  /// of its pipeline, which was sent at the same time.
  std::optional<Words> reply;
};

/// Each client's operations, in the order that it sent them.
using History = std::vector<std::vector<Operation>>;

/// Finds one order of all operations that keeps each client's order, agrees with the clock and
/// gives every reply, and returns the state after it. Throws a Fault if there is none.
Model linearize(const Model& start, const History& history);

}  // namespace mayfly::test::soak
