#include "store/survey/survey.h"

#include "store/limit/demand.h"
#include "store/run/upkeep.h"
#include "store/store.h"
#include "store/survey/tail.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

/// From evenly spaced records, so that it is steady while the data is. The largest stands only for
/// itself, or one big collection would be taken for thousands.
std::size_t estimate_bytes(const Keyspace& keyspace) {
  constexpr std::size_t most_looks = 64;
  const std::size_t looks = std::min(most_looks, keyspace.size());
  std::size_t bytes = 0;
  std::size_t largest = 0;
  for (std::size_t i = 0; i < looks; ++i) {
    const Record* const record = keyspace.roster()[(2 * i + 1) * keyspace.size() / (2 * looks)];
    const std::size_t footprint = footprint_of(*record);
    bytes += footprint;
    largest = std::max(largest, footprint);
  }
  return looks <= 1 ? bytes : largest + (bytes - largest) * (keyspace.size() - 1) / (looks - 1);
}

/// Where `backlog_of` would read every entry, this takes the group that is furthest behind.
std::size_t quick_backlog_of(const Stream& stream) {
  const std::size_t length = stream.entries.size();
  if (stream.groups.empty() || !stream.feed->definition.keeps_acknowledged) return length;
  std::size_t backlog = 0;
  for (const auto& [name, group] : stream.groups) {
    const auto unread = stream.lag(group).value_or(static_cast<std::int64_t>(length));
    backlog = std::max(backlog, static_cast<std::size_t>(unread) + group.pending().size());
  }
  return std::min(backlog, length);
}

}  // namespace

PartitionFacts survey_partition(const Shard& shard, Instant now) {
  PartitionFacts facts{.backlog = estimate_backlog(shard, now)};
  for (std::size_t db = 0; db < database_count; ++db) {
    const Keyspace& keyspace = shard[static_cast<Db>(db)];
    facts.keys += keyspace.size();
    facts.timed_keys += keyspace.timed_count();
    facts.bytes += estimate_bytes(keyspace);
  }
  return facts;
}

void apportion(std::size_t used_memory, std::vector<PartitionFacts>& partitions) {
  // One more each, so that empty partitions share what their tables take.
  double estimated = 0;
  for (PartitionFacts& partition : partitions) estimated += static_cast<double>(++partition.bytes);
  for (PartitionFacts& partition : partitions) {
    const double share = static_cast<double>(partition.bytes) / estimated;
    partition.bytes = static_cast<std::size_t>(share * static_cast<double>(used_memory));
  }
}

std::vector<FeedFacts> survey_feeds(Store& store) {
  std::vector<FeedFacts> feeds;
  for (const auto& feed : store.feeds.all()) {
    if (feed->ended) continue;
    const std::uint64_t hash = hash_of(feed->key);
    const Record* const record =
        store.shard_of(feed->key, hash)[feed->db].table().find(feed->key, hash);
    if (record == nullptr || record->type() != Type::stream) continue;
    const auto& stream = static_cast<const Stream&>(*record->box());
    if (stream.feed != feed) continue;
    feeds.push_back({feed->key.substr(0, Tail::longest_key), feed->key.size(), feed->db,
                     quick_backlog_of(stream), stream.groups.size(), feed->added, feed->dropped});
  }
  return feeds;
}

}  // namespace mayfly::store
