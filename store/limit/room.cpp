#include "store/limit/room.h"

#include "store/diagnostics/latency_history.h"
#include "store/limit/demand.h"
#include "store/limit/pressure.h"
#include "store/run/blocking.h"
#include "store/run/upkeep.h"
#include "store/shared/settings.h"
#include "store/store.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

/// Each is about 100 µs of work.
constexpr std::size_t slice_units = 512;
constexpr std::size_t slice_steps = 128;
/// Evictions that wait in feeds may pass the limit by one part in this many.
constexpr std::size_t lent_share = 32;

/// One go at freeing memory.
class Clearing {
 public:
  explicit Clearing(Workspace& workspace) : workspace_(workspace) { look_at_feeds(); }

  /// What counts towards the limit.
  std::size_t taken() const { return committed() + pressure_.holes.lasting(limit_); }
  std::size_t committed() const {
    store_.settle_heap(workspace_.core());
    const std::size_t bytes = store_.committed_memory();
    return bytes - std::min(bytes, pressure_.lent);
  }

  /// Frees what costs least to lose, until `target` is reached or the steps are used up.
  /// Returns false if there was nothing more to free.
  bool free_down_to(std::size_t target, std::size_t steps = SIZE_MAX) {
    for (Budget budget(steps); taken() > target && !budget.spent();) {
      const bool tidied = free_garbage() || expire();
      const bool evicted = !tidied && evict();
      if (!tidied && !evicted && !resize_tables()) return false;
      budget.spend(evicted ? 1 : slice_steps);
    }
    return true;
  }

  /// The same for a write that is refused unless `target` is reached, so that keys are not evicted
  /// for it in vain.
  bool free_all_down_to(std::size_t target) {
    needed_ = target;
    const bool reached = free_down_to(target);
    needed_.reset();
    return reached;
  }

  bool resize_tables() {
    for (Shard& shard : store_.shards()) {
      for (const auto& keyspace : shard.keyspaces) {
        if (!keyspace->index().wants_resizing()) continue;
        Budget budget(slice_units);
        keyspace->index().resize_some(budget);
        return true;
      }
    }
    return false;
  }

 private:
  bool free_garbage() {
    for (Shard& shard : store_.shards()) {
      if (shard.graveyard.size() == 0) continue;
      Budget budget(slice_units);
      shard.graveyard.dismantle(budget);
      return true;
    }
    return false;
  }

  bool expire() {
    for (; expired_partitions_ < store_.partition_count(); ++expired_partitions_) {
      Shard& shard = store_.shards()[expired_partitions_];
      if (outlook_of(shard).earliest_deadline >= workspace_.now()) continue;
      const std::size_t before = committed();
      Budget budget(slice_units);
      expire_some(workspace_, shard, budget);
      // Where a feed keeps the values, going on would only stall the request.
      if (committed() > before) ++expired_partitions_;
      return true;
    }
    return false;
  }

  bool evict() {
    if (falls_short_ || is_futile()) return false;
    if (evictions_ == 0) {
      deliver();
      pressure_.victims.survey(store_);
      falls_short_ = victims_fall_short();
      if (falls_short_) return false;
      before_evicting_ = committed();
    }
    const Entry victim = pressure_.victims.next(workspace_);
    if (!victim) {
      // What is tried next may take memory, which is no fault of these evictions.
      evictions_ = evicted_bytes_ = 0;
      return false;
    }
    ++evictions_;
    const std::size_t bytes = footprint_of(victim);
    evicted_bytes_ += bytes;
    const bool lends = feeds_keep_growing();
    const std::size_t before = lends ? committed() : 0;
    if (const Entry live = workspace_.live(victim.db(), victim.keyspace(), &victim.record())) {
      workspace_.evict(live);
    }
    if (deliver() && lends) lend(before - std::min(before, bytes));
    return true;
  }

  bool victims_fall_short() const {
    // Below this few keys are at stake, and the look would slow every write to a full cache.
    constexpr std::size_t worth_a_look = std::size_t{16} << 10;
    return needed_ && taken() > *needed_ + worth_a_look &&
           !pressure_.victims.amount_to(workspace_, taken() - *needed_);
  }

  /// What an eviction frees is known only once its feeds have taken it, and applied MAXLEN.
  bool deliver() {
    if (pressure_.eviction_feeds.empty() || !workspace_.deliver()) return false;
    look_at_feeds();
    return true;
  }

  /// Overlooks what is in use beyond `expected`, within bounds, until the feeds are read.
  void lend(std::size_t expected) {
    const std::size_t kept = std::max(committed(), expected) - expected;
    pressure_.lent = std::min(pressure_.lent + kept, limit_ / lent_share);
  }

  /// Feeds that are about to reach MAXLEN will give back as much as they take.
  bool feeds_keep_growing() const { return free_places_ > pressure_.victims.count() / 2; }

  void look_at_feeds() {
    free_places_ = 0;
    std::size_t backlog = 0;
    for (const auto& feed : pressure_.eviction_feeds) {
      const Entry entry = workspace_.find(feed->db, feed->key);
      if (!entry || feed->ended) continue;
      const std::size_t length = entry.box<Stream>()->entries.size();
      backlog += length;
      const auto most = feed->definition.most_entries;
      const std::size_t free_places = most ? *most - std::min(*most, length) : SIZE_MAX;
      free_places_ = std::max(free_places_, free_places);
    }
    if (backlog < pressure_.backlog) {
      pressure_.lent = pressure_.lent * backlog / pressure_.backlog;
      pressure_.futile_at = SIZE_MAX;
    }
    pressure_.backlog = backlog;
  }

  /// Whether evicting gives back next to nothing, as when a feed keeps the values. Going on would
  /// move every key into the feed.
  bool is_futile() {
    constexpr std::size_t fair_trial = 4;
    constexpr Millis rest(10'000);
    if (!pressure_.eviction_feeds.empty() && !feeds_keep_growing()) return false;
    const std::size_t in_use = committed();
    if (in_use >= pressure_.futile_at && workspace_.now() < pressure_.futile_until) return true;
    if (evictions_ < fair_trial || in_use + evicted_bytes_ / 4 <= before_evicting_) return false;
    pressure_.futile_at = before_evicting_ - std::min(before_evicting_, evicted_bytes_);
    pressure_.futile_until = workspace_.now() + rest;
    return true;
  }

  Workspace& workspace_;
  Store& store_ = workspace_.store();
  Pressure& pressure_ = *store_.pressure;
  std::size_t limit_ = data_limit(store_);
  std::size_t expired_partitions_ = 0;
  std::size_t evictions_ = 0;
  std::size_t evicted_bytes_ = 0;
  std::size_t before_evicting_ = 0;
  std::optional<std::size_t> needed_;
  bool falls_short_ = false;
  /// The most that any feed of evictions has left below its MAXLEN.
  std::size_t free_places_ = 0;
};

/// No key may go while stored data loads, or that the log cannot record.
bool is_limited(const Workspace& workspace) {
  const Occasion& occasion = workspace.occasion();
  return workspace.store().settings.memory_limit() > 0 && !occasion.replaying &&
         occasion.disk_failure == 0;
}

bool evicts(const Store& store) {
  return store.settings.eviction.policy().among != Eviction::Among::no_keys;
}

bool& shedding(Store& store) { return store.shard(CoreId{}).shedding; }

}  // namespace

std::size_t data_limit(const Store& store) {
  constexpr std::size_t most_for_buffers = std::size_t{8} << 20;
  const std::size_t limit = store.settings.memory_limit();
  return store.persistence.has_files ? limit - std::min(limit / 12, most_for_buffers) : limit;
}

bool make_room(Workspace& workspace, std::size_t bytes) {
  if (!is_limited(workspace)) return true;
  Store& store = workspace.store();
  Holes& holes = store.pressure->holes;
  const std::size_t limit = data_limit(store);
  if (bytes > limit) return false;
  const std::size_t target = limit - bytes;
  Clearing clearing(workspace);
  if (clearing.committed() + holes.excess(limit) <= target) return true;

  // At this pace a sweep is over before writes have opened many more holes.
  constexpr std::size_t bytes_a_unit = 4;
  shedding(store) |= holes.sweep(workspace, Budget(bytes / bytes_a_unit));
  const std::size_t before = clearing.taken();
  if (before <= target) return true;
  if (!evicts(store)) return clearing.free_down_to(target);

  if (!clearing.free_all_down_to(std::max(target, before - std::min(before, bytes)))) return false;
  // A little more lets the next batches run on their own partitions.
  const bool more = clearing.free_down_to(target - target / 512, slice_steps);
  if (clearing.taken() <= target) return true;
  shedding(store) |= more;
  return more;
}

void shed(Workspace& workspace) {
  Store& store = workspace.store();
  shedding(store) = false;
  if (!is_limited(workspace)) return;
  const std::size_t limit = data_limit(store);
  Holes& holes = store.pressure->holes;
  Clearing clearing(workspace);
  if (evicts(store) && clearing.taken() > limit) {
    const LatencyProbe probe(store, LatencyEvent::eviction_cycle, workspace.precise_now());
    // Tables that have grown too large for what is left would otherwise be paid for in keys.
    shedding(store) = clearing.resize_tables() || clearing.free_down_to(limit, slice_steps);
    serve_waiters(workspace);
  }
  if (holes.sweeping()) shedding(store) |= holes.sweep(workspace, Budget(slice_units));
}

void review_limit(Store& store) {
  store.pressure->victims.forget();
  store.pressure->futile_at = SIZE_MAX;
  store.pressure->lent =
      evicts(store) ? std::min(store.pressure->lent, data_limit(store) / lent_share) : 0;
  shedding(store) |= evicts(store);
}

}  // namespace mayfly::store
