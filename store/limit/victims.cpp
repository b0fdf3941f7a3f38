#include "store/limit/victims.h"

#include <absl/container/inlined_vector.h>

#include "store/limit/demand.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

using Among = Eviction::Among;
using By = Eviction::By;

constexpr std::size_t pool_size = 32;

const Eviction::Policy& policy_of(const Workspace& workspace) {
  return workspace.store().settings.eviction.policy();
}

std::size_t eligible_count(const Keyspace& keyspace, Among among) {
  if (among == Among::no_keys) return 0;
  return among == Among::all_keys ? keyspace.size() : keyspace.timed_count();
}

/// The lowest goes first. Nothing for a key that may not go.
std::optional<std::int64_t> rank_of(const Workspace& workspace, const Record& record) {
  const Eviction::Policy& policy = policy_of(workspace);
  if (policy.among == Among::timed_keys && record.deadline() == never) return {};
  if (record.box() != nullptr && !record.box()->evictable()) return {};
  switch (policy.by) {
    case By::recency:
      return (std::chrono::floor<Usage::Ticks>(workspace.now().time_since_epoch()) -
              workspace.usage().idle_time(record))
          .count();
    case By::frequency: return workspace.usage().frequency(record);
    case By::deadline: return unix_millis(record.deadline());
    case By::chance: break;
  }
  return 0;
}

/// The keyspace has an eligible key.
const Record* draw(Keyspace& keyspace, Among among) {
  constexpr std::size_t sparse = 16;
  Roster& roster = keyspace.roster();
  if (eligible_count(keyspace, among) * sparse < roster.size()) return roster.next_timed();
  for (;;) {
    const Record* const record = roster[random_below(roster.size())];
    if (among == Among::all_keys || record->deadline() != never) return record;
  }
}

}  // namespace

void Victims::survey(Store& store) {
  sources_.clear();
  const Among among = store.settings.eviction.policy().among;
  std::size_t total = 0;
  for (std::size_t partition = 0; partition < store.partition_count(); ++partition) {
    for (std::size_t db = 0; db < database_count; ++db) {
      Keyspace& keyspace = *store.shards()[partition].keyspaces[db];
      const std::size_t count = eligible_count(keyspace, among);
      if (count == 0) continue;
      total += count;
      sources_.push_back({&keyspace, total, static_cast<CoreId>(partition), static_cast<Db>(db)});
    }
  }
}

template <class Test>
bool Victims::any_eligible(const Workspace& workspace, Test test) const {
  const Among among = policy_of(workspace).among;
  for (const Source& source : sources_) {
    Roster& roster = source.keyspace->roster();
    for (std::size_t i = eligible_count(*source.keyspace, among); i-- > 0;) {
      if (test(source, among == Among::all_keys ? *roster[i] : *roster.next_timed())) return true;
    }
  }
  return false;
}

bool Victims::amount_to(const Workspace& workspace, std::size_t bytes) const {
  std::size_t found = 0;
  return any_eligible(workspace, [&](const Source&, const Record& record) {
    if (rank_of(workspace, record)) found += footprint_of(record);
    return found >= bytes;
  });
}

Entry Victims::next(Workspace& workspace) {
  if (sources_.empty()) return {};
  sample(workspace);
  if (const Entry entry = take_best(workspace)) return entry;
  find_any(workspace);
  return take_best(workspace);
}

void Victims::sample(const Workspace& workspace) {
  const Eviction::Policy& policy = policy_of(workspace);
  const std::size_t count =
      policy.by == By::chance ? 1 : workspace.store().settings.eviction.samples;
  absl::InlinedVector<std::pair<const Source*, const Record*>, 16> drawn;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t ticket = random_below(sources_.back().running_total);
    const Source& source = *std::ranges::partition_point(
        sources_, [ticket](const Source& each) { return each.running_total <= ticket; });
    if (eligible_count(*source.keyspace, policy.among) == 0) continue;
    __builtin_prefetch(drawn.emplace_back(&source, draw(*source.keyspace, policy.among)).second);
  }
  for (const auto& [source, record] : drawn) consider(workspace, *source, *record);
}

/// For when samples miss the last few keys that may go.
void Victims::find_any(const Workspace& workspace) {
  any_eligible(workspace, [&](const Source& source, const Record& record) {
    return consider(workspace, source, record);
  });
}

bool Victims::consider(const Workspace& workspace, const Source& source, const Record& record) {
  const auto rank = rank_of(workspace, record);
  if (!rank) return false;
  if (pool_.size() == pool_size) {
    if (*rank >= pool_.front().rank) return false;
    pool_.erase(pool_.begin());
  }
  const auto place = std::ranges::partition_point(
      pool_, [&](const Candidate& other) { return other.rank > *rank; });
  pool_.insert(place, {*rank, record.slot(), source.partition, source.db});
  return true;
}

Entry Victims::take_best(Workspace& workspace) {
  while (!pool_.empty()) {
    const Candidate best = pool_.back();
    pool_.pop_back();
    Keyspace& keyspace = workspace.store().shard(best.partition)[best.db];
    if (best.slot >= keyspace.size()) continue;
    Record* const record = keyspace.roster()[best.slot];
    const auto rank = rank_of(workspace, *record);
    if (rank && *rank <= best.rank) return {keyspace, best.db, record, hash_of(record->key())};
  }
  return {};
}

}  // namespace mayfly::store
