#include "store/store.h"

#include "store/diagnostics/diagnostics.h"
#include "store/limit/pressure.h"
#include "store/shared/settings.h"

namespace mayfly::store {

Store::Store(std::size_t partitions, Settings& shared_settings, Host& program)
    : settings(shared_settings),
      host(program),
      pressure(std::make_shared<Pressure>()),
      diagnostics(std::make_shared<Diagnostics>(partitions)),
      ledgers_(partitions),
      single_(partitions == 1) {
  heap::balance = heap::foreseen = heap::spare = 0;
  shards_ = std::vector<Shard>(partitions);
  for (std::size_t i = 0; i < partitions; ++i) all_partitions_.set(i);
  settle_heap(CoreId{});
}

CoreId Store::partition_by_tag(std::string_view key, std::uint64_t hash) const {
  if (const std::size_t open = key.find('{'); open != std::string_view::npos) {
    const std::size_t close = key.find('}', open);
    if (close != std::string_view::npos && close > open + 1) {
      hash = hash_of(key.substr(open + 1, close - open - 1));
    }
  }
  // The high half, since the low one picks the bucket.
  return static_cast<CoreId>((hash >> 32) * shards_.size() >> 32);
}

Counters Store::totals_since_start() const {
  Counters totals;
  for (const Ledger& ledger : ledgers_) totals += ledger.counters;
  return totals;
}

Counters Store::totals() const {
  Counters totals = totals_since_start();
  totals -= baseline_;
  return totals;
}

void Store::reset_totals() { baseline_ = totals_since_start(); }

std::uint64_t Store::change_count() const { return totals_since_start()[Count::changes]; }

void Store::settle_heap(CoreId core) {
  Ledger& ledger = ledgers_[number(core)];
  if (heap::balance != 0) ledger.heap_bytes += std::exchange(heap::balance, 0);
  if (heap::foreseen != 0) ledger.foreseen_bytes += std::exchange(heap::foreseen, 0);
  if (heap::spare != 0) ledger.spare_bytes += std::exchange(heap::spare, 0);
}

std::size_t Store::used_memory() const { return sum_of(&Ledger::heap_bytes); }

std::size_t Store::committed_memory() const {
  return used_memory() + sum_of(&Ledger::foreseen_bytes);
}

std::size_t Store::spare_memory() const { return sum_of(&Ledger::spare_bytes); }

std::size_t Store::sum_of(std::atomic<std::int64_t> Ledger::* account) const {
  std::int64_t bytes = 0;
  for (const Ledger& ledger : ledgers_) bytes += (ledger.*account).load(std::memory_order_relaxed);
  return static_cast<std::size_t>(std::max<std::int64_t>(bytes, 0));
}

}  // namespace mayfly::store
