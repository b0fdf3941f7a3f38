#pragma once

#include "store/run/workspace.h"

/// A partition's background work, done a slice at a time between clients' batches.
namespace mayfly::store {

struct Shard;

/// What a reaper asks of its partition.
struct Sample {
  std::size_t budget = 0;
  /// Whether the partition may add to the budget, to keep up with busy clients.
  bool may_grow = true;
};

/// What a partition has in store for its reaper.
struct Outlook {
  /// No key or field has a deadline before this.
  Instant earliest_deadline = never;
  /// A table wants resizing, or garbage is waiting.
  bool untidy = false;
  /// A snapshot has keys still to walk.
  bool capturing = false;
  /// The server is over its memory limit, and `shed` can do something about it.
  bool shedding = false;

  bool operator==(const Outlook&) const = default;
};

Outlook outlook_of(const Shard& shard);

void expire_some(Workspace& workspace, Shard& shard, Budget& budget);

/// Expires what is due, goes on with a snapshot, and tidies with the budget that is left.
void keep_up(Workspace& workspace, Shard& shard, Sample sample);

/// Keys that are due but not yet removed, estimated from a fixed number of random ones.
std::size_t estimate_backlog(const Shard& shard, Instant now);

}  // namespace mayfly::store
