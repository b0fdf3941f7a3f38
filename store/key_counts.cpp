#include "store/key_counts.h"

#include <numeric>

#include "store/store.h"

namespace mayfly::store {

std::uint64_t key_count(Store& store, Db db) {
  std::uint64_t count = 0;
  for (const Shard& shard : store.shards()) count += shard[db].size();
  return count;
}

KeyCounts key_counts(Store& store) {
  KeyCounts counts{};
  for (std::size_t db = 0; db < database_count; ++db) {
    counts[db] = key_count(store, static_cast<Db>(db));
  }
  return counts;
}

std::uint64_t total_key_count(Store& store) {
  const KeyCounts counts = key_counts(store);
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
}

}  // namespace mayfly::store
