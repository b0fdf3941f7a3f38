#include "store/run/upkeep.h"

#include "store/diagnostics/latency_history.h"
#include "store/run/blocking.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

void reap(Workspace& workspace, Db db, Keyspace& keyspace, Budget& budget) {
  std::vector<Record*> due;
  Budget for_fields = budget;
  keyspace.roster().sample_due(workspace.now(), budget, due);

  constexpr std::size_t group = 32;
  std::array<std::uint64_t, group> hashes;
  for (std::size_t first = 0; first < due.size(); first += group) {
    const std::size_t count = std::min(group, due.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = hash_of(due[first + i]->key());
      keyspace.table().prefetch_buckets(hashes[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      Entry entry(keyspace, db, due[first + i], hashes[i]);
      if (entry.deadline() < workspace.now() || !for_fields.spent()) {
        entry = workspace.expire(entry, for_fields);
      }
      if (entry) keyspace.roster().expect(entry.record().slot(), entry.record().due());
    }
  }
}

}  // namespace

Outlook outlook_of(const Shard& shard) {
  Outlook outlook{never, shard.graveyard.size() > 0 || shard.shedding, shard.capture != nullptr,
                  shard.shedding};
  for (const auto& keyspace : shard.keyspaces) {
    outlook.earliest_deadline = std::min(outlook.earliest_deadline, keyspace->roster().earliest());
    outlook.untidy |= keyspace->index().wants_resizing();
  }
  return outlook;
}

void expire_some(Workspace& workspace, Shard& shard, Budget& budget) {
  for (std::size_t visits = 0; visits < database_count && !budget.spent(); ++visits) {
    const auto db = static_cast<Db>(shard.next_sampled++ % database_count);
    reap(workspace, db, shard[db], budget);
  }
}

void keep_up(Workspace& workspace, Shard& shard, Sample sample) {
  // Tidying keeps a share of its own, or endless expiry would leave garbage to pile up.
  const Occasion& occasion = workspace.occasion();
  Budget for_expiry(occasion.replaying || occasion.disk_failure != 0 ? 0 : sample.budget);
  {
    const LatencyProbe probe(workspace.store(), LatencyEvent::expire_cycle, occasion.time);
    expire_some(workspace, shard, for_expiry);
  }
  serve_waiters(workspace);

  if (shard.capture != nullptr && !workspace.store().persistence.snapshot_backed_up()) {
    Budget for_snapshot(sample.budget);
    shard.capture->advance(for_snapshot, shard.graveyard);
  }

  Budget for_tidying(std::max(for_expiry.left(), sample.budget / 8));
  shard.graveyard.dismantle(for_tidying);
  for (const auto& keyspace : shard.keyspaces) {
    // Shrinking waits until the expiry is over, since what it copied would soon go.
    if (keyspace->roster().earliest() >= workspace.now())
      keyspace->index().resize_some(for_tidying);
  }
}

std::size_t estimate_backlog(const Shard& shard, Instant now) {
  constexpr std::size_t most_looks = 512;
  std::size_t backlog = 0;
  for (const auto& keyspace : shard.keyspaces) {
    const Roster& roster = keyspace->roster();
    if (roster.earliest() >= now || roster.size() == 0) continue;
    const std::size_t looks = std::min(most_looks, roster.size());
    std::size_t due = 0;
    for (std::size_t i = 0; i < looks; ++i) {
      const std::size_t slot = looks == roster.size() ? i : random_below(roster.size());
      if (roster[slot]->deadline() < now) ++due;
    }
    backlog += due * roster.size() / looks;
  }
  return backlog;
}

}  // namespace mayfly::store
