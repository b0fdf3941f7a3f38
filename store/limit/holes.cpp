#include "store/limit/holes.h"

#include "store/limit/room.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

}  // namespace

std::size_t Holes::beyond_tolerance(std::size_t bytes, std::size_t limit) {
  // An allocator has some holes however little it holds.
  return bytes - std::min(bytes, std::max(limit / 32, 2 * mebibyte));
}

void Holes::measure(Store& store) {
  const std::size_t limit = store.settings.memory_limit();
  written_ = 0;
  measured_ = store.host.trim_heap(limit) + store.spare_memory();
}

void Holes::note_writes(Store& store, std::size_t bytes) {
  written_ += bytes;
  if (written_ > std::max(store.settings.memory_limit() / 128, mebibyte)) measure(store);
}

bool Holes::sweep(Workspace& workspace, Budget budget) {
  constexpr Millis stale_after(100);
  Store& store = workspace.store();
  const std::size_t limit = data_limit(store);
  if (!sweeping()) {
    // Deletions may have emptied the pages, and they bring no measuring about.
    if (lasting(limit) > 0 && std::chrono::abs(workspace.now() - checked_) > stale_after) {
      checked_ = workspace.now();
      measure(store);
    }
    left_by_sweep_ = std::min(left_by_sweep_, measured_.load());
    if (excess(limit) <= lasting(limit) + limit / 64) return false;
    keyspaces_left_ = store.partition_count() * database_count;
    slots_left_ = SIZE_MAX;
  }

  const auto on_heap = [&](void* block, std::size_t size) {
    return store.host.repack(block, size);
  };
  constexpr std::size_t ahead = 4;
  constexpr std::size_t bytes_a_unit = 1024;
  for (; keyspaces_left_ > 0; --keyspaces_left_, slots_left_ = SIZE_MAX) {
    const std::size_t place = keyspaces_left_ - 1;
    Keyspace& keyspace = *store.shards()[place / database_count].keyspaces[place % database_count];
    for (slots_left_ = std::min(slots_left_, keyspace.size()); slots_left_ > 0;) {
      if (budget.spent()) return true;
      if (--slots_left_ >= ahead) __builtin_prefetch(keyspace.roster()[slots_left_ - ahead]);
      Record* const record = keyspace.roster()[slots_left_];
      budget.spend(1 + record->bytes() / bytes_a_unit);
      if (keyspace.repack(record, on_heap)) workspace.counters().add(Count::moved_records);
    }
  }
  store.settle_heap(workspace.core());
  measure(store);
  left_by_sweep_ = measured_;
  return false;
}

}  // namespace mayfly::store
