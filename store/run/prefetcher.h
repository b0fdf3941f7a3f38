#pragma once

#include <array>

#include "store/store.h"

namespace mayfly::store {

/// Brings the keys of the next requests into the cache together, so that their misses overlap.
/// That makes a pipeline of lookups over twice as fast. It must be a burst: a prefetch waits for
/// its page to be found, so one between each two requests overlaps nothing.
class Prefetcher {
 public:
  explicit Prefetcher(Store& store) : store_(store) {}

  bool full() const { return count_ >= group; }

  /// `owner` is the key's shard, if that is known.
  void want(Db db, std::string_view key, const Shard* owner = nullptr) {
    if (count_ == wanted_.size()) return;
    const std::uint64_t hash = hash_of(key);
    const CuckooTable& table = (owner != nullptr ? *owner : store_.shard_of(key, hash))[db].table();
    table.prefetch_buckets(hash);
    wanted_[count_++] = {&table, hash};
  }

  void fetch_records() {
    for (const auto& [table, hash] : std::span(wanted_).first(count_)) table->prefetch_record(hash);
    count_ = 0;
  }

 private:
  static constexpr std::size_t group = 32;
  struct Wanted {
    const CuckooTable* table;
    std::uint64_t hash;
  };

  Store& store_;
  std::array<Wanted, group * 8> wanted_;
  std::size_t count_ = 0;
};

}  // namespace mayfly::store
