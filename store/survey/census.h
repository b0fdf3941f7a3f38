#pragma once

#include <absl/container/flat_hash_set.h>

#include <vector>

#include "store/basics.h"
#include "store/keyspace/garbage.h"

namespace mayfly::store {

class Record;
class Roster;
struct Shard;

using Second = std::chrono::sys_seconds;

/// How many keys fall due in each second.
struct Deadlines {
  /// A day, and enough more that an old count still covers the day ahead.
  static constexpr std::chrono::seconds horizon = std::chrono::hours(25);

  Second first;
  std::vector<std::uint32_t> by_second;
  /// So many keys may have been counted twice.
  std::size_t doubtful = 0;
};

/// Reads the deadline of every key in a partition, a slice at a time, while clients go on.
/// A key that is there throughout is counted once, with the deadline that it had when it was met.
class Census {
 public:
  /// `shard` must be held during each call.
  Census(const Shard& shard, Instant now);

  void advance(Budget& budget);
  bool finished() const { return db_ == database_count; }
  /// From 0 to 1.
  double progress() const;
  Deadlines take() { return std::move(counted_); }

 private:
  void begin_database();
  void notice_moves(const Roster& roster);
  void count_down_to(const Roster& roster, std::size_t end);

  const Shard& shard_;
  Deadlines counted_;
  std::size_t expected_ = 0;
  std::size_t met_ = 0;

  std::size_t db_ = 0;
  /// The walk goes down, and has met the slots from `next_` up to `top_`.
  std::size_t top_ = 0;
  std::size_t next_ = 0;
  /// A removal moves the roster's last record into the gap, where the walk may meet it again. So
  /// it remembers the topmost records, and passes over those that have left their slots.
  std::vector<const Record*> topmost_;
  std::size_t topmost_gone_ = 0;
  absl::flat_hash_set<const Record*> moved_;
  std::size_t least_size_ = 0;
};

}  // namespace mayfly::store
