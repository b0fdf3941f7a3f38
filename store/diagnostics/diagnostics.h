#pragma once

#include <optional>

#include "store/diagnostics/command_statistics.h"
#include "store/diagnostics/error_statistics.h"
#include "store/diagnostics/latency_history.h"
#include "store/diagnostics/monitors.h"
#include "store/diagnostics/slow_log.h"
#include "store/survey/tail.h"

namespace mayfly::store {

inline constexpr auto sync_bounds = [] {
  using namespace std::chrono_literals;
  return std::to_array<std::chrono::microseconds>(
      {100us, 250us, 500us, 1ms, 2500us, 5ms, 10ms, 25ms, 50ms, 100ms, 250ms, 1s, 5s});
}();

/// What a core knows of the request that it is running in a lane.
struct alignas(64) Underway {
  /// The bytes of the lane's lines for monitors.
  std::size_t shown_bytes = 0;
  /// The latest error that a script's own call met. It is not counted again if it ends the script.
  std::string script_error;
  /// The position of the latest request that had to expire a hash's fields.
  std::optional<std::uint32_t> expired_fields_at;
};

/// What the store notes about its own running. See meter.h for how it is fed.
struct Diagnostics {
  explicit Diagnostics(std::size_t cores)
      : commands(cores), errors(cores), slow_log(cores), underway(cores) {}

  CommandStatistics commands;
  ErrorStatistics errors;
  SlowLog slow_log;
  LatencyHistory latency;
  Monitors monitors;
  /// By core.
  std::vector<Underway> underway;
  /// How many syncs of the log there were, and how long they took. The log writer adds; any thread
  /// may read. Never reset.
  Histogram<sync_bounds> log_syncs;
  alignas(64) Tails tails;
};

}  // namespace mayfly::store
