#pragma once

#include <cstdint>
#include <string>

#include "connection.h"
#include "figures.h"
#include "operation.h"

namespace mayfly::bench {

struct Load {
  std::size_t connections = 50;
  std::size_t pipeline = 1;
  /// The run ends at whichever of these two comes first.
  double seconds = 1e6;
  std::uint64_t count = UINT64_MAX;
  /// The number of the first operation.
  std::uint64_t first = 0;
  bool resp3 = false;
  /// The command of connections that only listen, if there are any.
  std::string subscription;
  std::size_t subscribers = 1;
};

/// Closed loop: each connection sends its next batch once it has checked the last one's replies.
/// Latencies are those of whole batches. The run lasts until subscribers have every message.
Figures run_load(const Address& address, const Load& load, const Operation& operation);

}  // namespace mayfly::bench
