#pragma once

#include <memory>
#include <vector>

#include "store/feeds/registry.h"
#include "store/shard/shard.h"
#include "store/shared/contest.h"
#include "store/shared/counters.h"
#include "store/shared/host.h"
#include "store/shared/persistence.h"
#include "store/shared/script_status.h"
#include "store/shared/subscriptions.h"

namespace mayfly::store {

namespace lua {
class Interpreter;
}
struct Diagnostics;
struct Pressure;
struct Settings;

/// The partitions, and what they share.
///
/// Nothing here is locked. A shard is used only by whoever holds its partition. What is shared may
/// be read by the holder of any partition, and changed only by the holder of all.
class Store {
 public:
  Store(std::size_t partitions, Settings& settings, Host& host);

  std::size_t partition_count() const { return shards_.size(); }
  const PartitionSet& all_partitions() const { return all_partitions_; }
  std::span<Shard> shards() { return shards_; }
  Shard& shard(CoreId partition) { return shards_[number(partition)]; }

  /// Keys with the same `{tag}` share a partition.
  CoreId partition_of(std::string_view key) const {
    return single_ ? CoreId{} : partition_by_tag(key, hash_of(key));
  }
  /// `hash` is the key's.
  Shard& shard_of(std::string_view key, std::uint64_t hash) {
    return shard(single_ ? CoreId{} : partition_by_tag(key, hash));
  }

  Counters& counters(CoreId core) { return ledgers_[number(core)].counters; }
  /// These never go down, and any thread may ask at any time.
  Counters totals_since_start() const;
  /// Since the last `reset_totals`.
  Counters totals() const;
  void reset_totals();
  /// Since the start.
  std::uint64_t change_count() const;

  /// Moves the calling thread's heap balance into the core's account.
  void settle_heap(CoreId core);
  /// Bytes held for users' data. Any core may ask at any time.
  std::size_t used_memory() const;
  /// The same, with what tables are about to take.
  std::size_t committed_memory() const;
  /// Free space in the pages of the record pools.
  std::size_t spare_memory() const;

  Settings& settings;
  Host& host;
  Subscriptions subscriptions;
  FeedRegistry feeds;
  ContestedKeys contested;
  Persistence persistence;
  ScriptStatus script;
  /// Made for the first script, and used by the holder of every partition.
  std::shared_ptr<lua::Interpreter> interpreter;
  const std::shared_ptr<Pressure> pressure;
  const std::shared_ptr<Diagnostics> diagnostics;

 private:
  struct Ledger {
    Counters counters;
    std::atomic<std::int64_t> heap_bytes = 0;
    std::atomic<std::int64_t> foreseen_bytes = 0;
    std::atomic<std::int64_t> spare_bytes = 0;
  };

  std::size_t sum_of(std::atomic<std::int64_t> Ledger::* account) const;
  CoreId partition_by_tag(std::string_view key, std::uint64_t hash) const;

  std::vector<Shard> shards_;
  std::vector<Ledger> ledgers_;
  PartitionSet all_partitions_;
  bool single_;
  Counters baseline_;
};

}  // namespace mayfly::store
