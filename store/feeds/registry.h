#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "store/basics.h"

namespace mayfly::store {

struct Feed;
template <class Item>
class PatternIndex;
using FeedIndex = PatternIndex<Feed>;

/// The feeds of all databases. Only the holder of every partition changes it, so a feed that was
/// ended in one partition stays here until the next delivery.
class FeedRegistry {
 public:
  FeedRegistry();
  ~FeedRegistry();

  bool empty() const { return feeds_.empty(); }
  std::span<const std::shared_ptr<Feed>> all() const { return feeds_; }
  /// Null if the database has no feeds.
  const FeedIndex* index(Db db) const { return indexes_[number(db)].get(); }

  void add(std::shared_ptr<Feed> feed);
  /// No outbox may hold events.
  void forget_ended();
  void swap(Db first, Db second);

  /// The size of all outboxes, for back-pressure. Any core may ask at any time.
  alignas(64) std::atomic<std::size_t> undelivered_bytes = 0;

 private:
  alignas(64) std::vector<std::shared_ptr<Feed>> feeds_;
  std::array<std::unique_ptr<FeedIndex>, database_count> indexes_;
};

}  // namespace mayfly::store
