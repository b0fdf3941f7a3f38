#pragma once

#include <cstdint>

#include "apps/bench/figures.h"
#include "apps/bench/operation.h"
#include "apps/bench/schedule.h"

/// Measurements through the public client library, on loopback. Each throws std::runtime_error on
/// a wrong reply. Keys are key:000000000000 and up, and a value is 20 letters v and its key's
/// number.
namespace mayfly::bench {

struct CafLoad {
  std::uint16_t port = 0;
  double seconds = 1;
  std::uint64_t keys = 1'000'000;
  std::size_t batch = 64;
  /// Batches under way at a time.
  std::size_t outstanding = 50;
};

/// Publishes an actor that answers a string with itself. Never returns.
void serve_echo(std::uint16_t port);

// One request at a time from an actor.
Figures time_echo(const CafLoad& load);
Figures time_get(const CafLoad& load);

Figures load_gets(const CafLoad& load);
Figures load_sets(const CafLoad& load);
/// Batches of Command, for operations numbered from `first`. Any reply but an error is right.
Figures load_commands(const CafLoad& load, const Operation& operation, std::uint64_t first);

/// Times the `expired` events of planted keys as they reach a subscriber actor.
Figures watch_expiry(std::uint16_t port, const Schedule& schedule, double timeout_seconds);

}  // namespace mayfly::bench
