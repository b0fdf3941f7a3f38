#pragma once

#include <atomic>
#include <memory>

#include "store/limit/holes.h"
#include "store/limit/victims.h"

namespace mayfly::store {

/// What the memory limit keeps between requests.
struct Pressure {
  /// Bytes that batches under way may yet take.
  alignas(64) std::atomic<std::size_t> promised = 0;
  Holes holes;
  /// How many feeds take the values that clients' writes leave.
  alignas(64) std::atomic<std::size_t> copying_feeds = 0;

  // The rest is for the holder of every partition.

  alignas(64) Victims victims;
  /// The feeds that take `evicted`, and how many entries they had when last looked at.
  std::vector<std::shared_ptr<Feed>> eviction_feeds;
  std::size_t backlog = 0;
  /// What evictions put into those feeds and does not count yet, as readers may soon take it.
  std::size_t lent = 0;
  /// Evicting freed nothing with this much in use, so it rests until less is, or until that time.
  std::size_t futile_at = SIZE_MAX;
  Instant futile_until;
};

}  // namespace mayfly::store
