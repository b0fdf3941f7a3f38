#include "actors/snapshots.h"

#include <spdlog/spdlog.h>

#include <caf/send.hpp>

#include "actors/disk_cast.h"
#include "actors/messages.h"
#include "store/key_counts.h"
#include "store/store.h"

namespace mayfly::actors {

using namespace std::chrono_literals;

Snapshots::Snapshots(Engine& engine, DiskCast& disk)
    : engine_(engine),
      store_(engine.store()),
      disk_(disk),
      each_second_(engine.core(CoreId{}).loop(),
                   [this] {
                     if (is_due()) review();
                     each_second_.set(1s);
                   }),
      store_id_(disk.manifest.store_id),
      generation_(disk.manifest.latest_generation()),
      rules_(store_.settings.save_rules),
      least_log_(store_.settings.least_compacted_log),
      log_growth_percent_(store_.settings.log_growth_percent),
      last_success_(engine.clock().steady()),
      memory_at_begin_(store_.used_memory()) {
  each_second_.set(1s);
}

void Snapshots::hold(std::function<void(store::Workspace&)> task) {
  engine_.core(CoreId{}).dispatcher().submit(std::move(task));
}

bool Snapshots::has_unsaved_changes() const { return store_.change_count() > changes_saved_; }

bool Snapshots::is_due() const {
  constexpr auto pause_after_failure = 10s;
  const store::Persistence& persistence = store_.persistence;
  const SteadyTime now = engine_.clock().steady();
  if (running_ || (persistence.logged && persistence.failure != 0)) return false;
  if (!last_outcome_ && now - last_attempt_ < pause_after_failure) return false;

  if (!persistence.logged) {
    if (persistence.failure != 0) return true;
    const std::uint64_t changes = store_.change_count() - changes_saved_;
    return std::ranges::any_of(rules_, [&](const auto& rule) {
      return changes >= std::max<std::uint64_t>(rule.changes, 1) &&
             now - last_success_ >= rule.period;
    });
  }
  // The files follow the data down as well as up.
  const std::uint64_t log = persistence.log_bytes;
  const std::uint64_t snapshot = persistence.snapshot_bytes;
  const bool grown = log >= least_log_ && log * 100 >= snapshot * log_growth_percent_;
  const bool shrunk = log + snapshot >= least_log_ && store_.used_memory() < memory_at_begin_ / 2;
  return log_growth_percent_ > 0 && log > 0 && (grown || shrunk);
}

/// With no log, snapshots are all that makes a write last.
void Snapshots::gate_writes() {
  if (store_.persistence.logged) return;
  const bool stop =
      !last_outcome_ && !rules_.empty() && store_.settings.failed_snapshot_stops_writes;
  store_.persistence.failure = stop ? last_outcome_.error().error_number : 0;
}

void Snapshots::review() {
  hold([this](store::Workspace& workspace) {
    rules_ = store_.settings.save_rules;
    least_log_ = store_.settings.least_compacted_log;
    log_growth_percent_ = store_.settings.log_growth_percent;
    gate_writes();
    begin_if_wanted(workspace);
  });
}

void Snapshots::take(std::function<void(bool)> done) {
  hold([this, done = std::move(done)](store::Workspace& workspace) {
    awaiting_next_.push_back(done);
    store_.persistence.snapshot_wanted = true;
    begin_if_wanted(workspace);
  });
}

void Snapshots::begin_if_wanted(store::Workspace& workspace) {
  store::Persistence& persistence = store_.persistence;
  if (running_ || !(persistence.snapshot_wanted || is_due())) return;
  persistence.snapshot_wanted = false;
  persistence.snapshot_running = running_ = true;
  savers_ = std::exchange(persistence.savers, {});
  awaiting_this_ = std::exchange(awaiting_next_, {});
  last_attempt_ = engine_.clock().steady();
  if (workspace.occasion().ticket >= persistence.cut_off) {
    return finished(std::unexpected(store::DiskError("a script was ended half done", ECANCELED)));
  }

  changes_at_begin_ = store_.change_count();
  memory_at_begin_ = store_.used_memory();
  const SnapshotBegun begun{store_id_, ++generation_, store::key_counts(store_),
                            workspace.logging()};
  for (store::Shard& shard : store_.shards()) {
    shard.capture = std::make_unique<store::Capture>(shard.keyspaces);
  }
  if (begun.rotates_log) workspace.effects().next_log = begun.generation;
  caf::anon_send(disk_.snapshot_writer, begun);
}

void Snapshots::finished(store::DiskOutcome outcome) {
  hold([this, outcome = std::move(outcome)](store::Workspace& workspace) {
    store::Persistence& persistence = store_.persistence;
    const SteadyTime now = engine_.clock().steady();
    last_outcome_ = outcome;
    persistence.last_save_succeeded = outcome.has_value();
    persistence.snapshot_running = running_ = false;
    gate_writes();

    resp::Buffer reply;
    resp::Writer out(reply, resp::Protocol::resp2);
    if (!outcome) {
      spdlog::error("The snapshot failed: {}", outcome.error().what());
      out.error(fmt::format("ERR The snapshot failed: {}", outcome.error().what()));
    } else {
      spdlog::info("Saved a snapshot of {} bytes in {} ms", persistence.snapshot_bytes.load(),
                   (now - last_attempt_) / 1ms);
      out.ok();
      last_success_ = now;
      persistence.last_save = workspace.now();
      persistence.changes_saved = changes_saved_ = changes_at_begin_;
      ++persistence.snapshots_taken;
    }
    for (const store::ClientAddress saver : std::exchange(savers_, {})) {
      workspace.notices().send(store::Notice::Kind::last_reply, saver, reply.view());
    }
    for (const auto& done : std::exchange(awaiting_this_, {})) done(outcome.has_value());
    begin_if_wanted(workspace);
  });
}

}  // namespace mayfly::actors
