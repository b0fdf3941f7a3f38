#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "store/feeds/outbox.h"
#include "store/keyspace/keyspace.h"
#include "store/shard/capture.h"
#include "store/shard/recent_changes.h"
#include "store/shard/waiting_lines.h"
#include "store/shard/watches.h"

namespace mayfly::store {

/// All that one partition actor owns. It has one holder at a time.
struct alignas(64) Shard {
  Shard() {
    for (auto& keyspace : keyspaces) keyspace = std::make_unique<Keyspace>(graveyard);
  }

  Keyspace& operator[](Db db) const { return *keyspaces[number(db)]; }

  Graveyard graveyard;
  std::array<std::unique_ptr<Keyspace>, database_count> keyspaces;
  RecentChanges recent;
  /// Set while a snapshot is being taken.
  std::unique_ptr<Capture> capture;
  Watches watches;
  WaitingLines waiting;
  /// Events that wait for a delivery to their feeds, and those of the write under way.
  Outbox outbox;
  Outbox held_back;
  /// The database that the next sample starts with, so that none starves.
  std::size_t next_sampled = 0;
  /// Set on the first partition while the memory limit has work for its reaper.
  bool shedding = false;
};

}  // namespace mayfly::store
