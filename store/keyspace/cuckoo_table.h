#pragma once

#include <cstdint>
#include <string_view>

#include "store/keyspace/pages.h"
#include "store/keyspace/record.h"

namespace mayfly::store {

/// A libcuckoo table of fixed capacity that finds records by key. It takes no locks, since it has
/// one owner, and never grows by itself, since that would stall the core.
class CuckooTable final : public Garbage {
 public:
  /// The least capacity that a table can have and that is at least `slots`. Large capacities are
  /// at most a third apart, since doubling would leave more than half of a table empty.
  static std::size_t capacity_for(std::size_t slots);

  explicit CuckooTable(std::size_t capacity);

  std::size_t capacity() const { return capacity_; }
  static std::size_t bytes_for(std::size_t capacity);
  std::size_t bytes() const { return bytes_for(capacity_); }

  Record* find(std::string_view key, std::uint64_t hash) const;
  /// The key must be absent. Returns false if there is no room.
  bool insert(Record* record, std::uint64_t hash);
  /// These two find `record` by its address, without reading it.
  void erase(const Record* record, std::uint64_t hash);
  void replace(const Record* record, Record* replacement, std::uint64_t hash);

  void prefetch_buckets(std::uint64_t hash) const;
  /// Reads the buckets, so prefetch those first.
  void prefetch_record(std::uint64_t hash) const;

  bool fault_in(Budget& budget) { return pages_.fault_in(budget); }
  bool dismantle(Budget& budget) override { return pages_.give_back(budget); }

 private:
  struct Part;

  Part& part_for(std::uint64_t hash) const;

  std::size_t capacity_;
  /// One, three or five, since libcuckoo's capacities are powers of two.
  std::size_t part_count_;
  Pages pages_;
  Part* parts_;  // They live in `pages_` and own nothing else, so they are never destroyed.
};

}  // namespace mayfly::store
