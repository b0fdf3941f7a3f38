#pragma once

#include <string>
#include <vector>

#include "store/basics.h"

/// What the metrics and the page ask of the partitions. Each answer takes a time that does not grow
/// with the data, and changes nothing.
namespace mayfly::store {

struct Shard;
class Store;

struct PartitionFacts {
  std::size_t keys = 0;
  std::size_t timed_keys = 0;
  /// Estimates: the keys that are due but not yet removed, and the bytes that all keys take.
  std::size_t backlog = 0;
  std::size_t bytes = 0;
};

struct FeedFacts {
  /// The beginning of its name.
  std::string key;
  std::size_t key_size = 0;
  Db db{};
  std::size_t backlog = 0;
  std::size_t groups = 0;
  std::uint64_t added = 0;
  std::uint64_t dropped = 0;
};

/// Call holding the partition.
PartitionFacts survey_partition(const Shard& shard, Instant now);
/// Scales the estimates of bytes, so that they add up to what is known to be in use.
void apportion(std::size_t used_memory, std::vector<PartitionFacts>& partitions);

/// Call holding every partition.
std::vector<FeedFacts> survey_feeds(Store& store);

}  // namespace mayfly::store
