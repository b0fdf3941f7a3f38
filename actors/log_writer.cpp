#include <spdlog/spdlog.h>

#include "actors/cast.h"
#include "actors/disk_cast.h"
#include "actors/ordered_actor.h"
#include "store/diagnostics/diagnostics.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using namespace std::chrono_literals;
using store::DiskError;
using store::LatencyEvent;
using Policy = store::Settings::SyncPolicy;

class LogWriter final : public OrderedActor<Changes> {
 public:
  LogWriter(caf::actor_config& config, Engine& engine, DiskCast& disk, Worker& worker,
            Worker& syncer)
      : OrderedActor(config, worker.loop(), engine.finished, engine.core_count()),
        engine_(engine),
        persistence_(engine.store().persistence),
        disk_(disk),
        worker_(worker),
        syncer_(syncer),
        commit_(worker.loop(), [this] { commit(); }),
        each_second_(worker.loop(), [this] { settle(); }) {}

 private:
  Policy policy() const { return engine_.store().settings.sync_policy; }

  template <class Work>
  std::chrono::microseconds time_of(Work work) const {
    const SteadyTime start = engine_.clock().steady();
    work();
    return std::chrono::ceil<std::chrono::microseconds>(engine_.clock().steady() - start);
  }

  void note_sync(LatencyEvent event, std::chrono::microseconds took) {
    engine_.store().diagnostics->log_syncs.add(took);
    note_latency(engine_.store(), event, took, engine_.clock().wall());
  }

  void take_ready() override {
    std::optional<bool> awaits_delivery;
    while (ready() != nullptr) {
      const Changes changes = take();
      engine_.bytes_in_post -= changes.journal->size();
      if (changes.ticket >= persistence_.cut_off && !broken_) end_before_script();
      if (!broken_) group_.bytes().append(changes.journal->view());
      gathered_ = changes.ticket;
      awaits_delivery = changes.awaits_delivery;
      if (changes.next_log != 0) rotate(changes.next_log);
    }
    // It rings once the mailbox is empty, so all that came during the last sync shares the next.
    if (group_.empty() || !awaits_delivery) return;
    // A delivery to feeds that is on its way shares this sync too, if it comes soon.
    if (!commit_.is_set()) return commit_.set(*awaits_delivery ? 500us : 0us);
    if (!*awaits_delivery && persistence_.failure == 0) commit_.set(0us);
  }

  void commit() {
    if (broken_ || group_.empty()) return;
    try {
      const bool sync = policy() == Policy::always;
      disk_.log->append(group_, sync);
      persistence_.log_bytes += group_.bytes().size();
      group_.clear();
      if (sync)
        note_sync(LatencyEvent::fsync_always, time_of([this] { disk_.log->writer().sync(); }));
      unsynced_ = !sync;
    } catch (const DiskError& error) {
      return fail(error);
    }
    persistence_.safe = gathered_;
    if (persistence_.failure != 0) {
      persistence_.failure = 0;
      spdlog::warn("The log can be written again, and writes are accepted");
    }
    tell_subscribers();
    if (!each_second_.is_set()) each_second_.set(1s);
  }

  /// Syncs what is not synced if the policy says so, or else seals the log.
  void settle() {
    if (broken_ || syncing_) return;
    if (folder_is_gone()) {
      return fail(
          DiskError(disk_.folder.path_of(store::manifest_name) + " was removed", ENOENT, true));
    }
    if (unsynced_) return policy() == Policy::no ? each_second_.set(1s) : sync_elsewhere();
    disk_.log->seal();
  }

  /// Writes to an open file go on succeeding after it was removed, and are all lost.
  bool folder_is_gone() const {
    try {
      disk_.folder.open(store::manifest_name, store::Folder::Access::read);
      return false;
    } catch (const DiskError& error) {
      return error.error_number == ENOENT;
    }
  }

  void sync_elsewhere() {
    syncing_ = true;
    unsynced_ = false;
    each_second_.set(1s);
    syncer_.post([this, file = disk_.log->writer().file(), end = disk_.log->writer().end()] {
      std::optional<DiskError> failure;
      std::chrono::microseconds took{};
      try {
        took = time_of([&file] { file->sync(); });
      } catch (const DiskError& error) {
        failure = error;
      }
      worker_.post([this, file, end, failure, took] {
        syncing_ = false;
        if (failure) return fail(*failure);
        note_sync(LatencyEvent::fsync_everysec, took);
        if (file == disk_.log->writer().file()) disk_.log->writer().note_synced(end);
        if (!each_second_.is_set()) settle();
      });
    });
  }

  void rotate(std::uint64_t generation) {
    commit();
    Rotated outcome;
    try {
      if (const int failure = persistence_.failure)
        throw DiskError("the log cannot be written", failure);
      disk_.log->rotate(generation);
      outcome.replaced_bytes = persistence_.log_bytes.load();
    } catch (const DiskError& error) {
      outcome.replaced_bytes = std::unexpected(error);
      if (error.sync_failed) fail(error);
    }
    caf::anon_send(disk_.snapshot_writer, outcome);
  }

  void end_before_script() {
    commit();
    spdlog::warn("A script was ended half done; its changes are not kept");
    broken_ = true;
    persistence_.failure = ECANCELED;
    tell_subscribers();
  }

  /// A failed write is tried again, with the changes kept. After a failed sync nothing is.
  void fail(const DiskError& error) {
    if (broken_) return;
    if (persistence_.failure == 0 || error.sync_failed) {
      spdlog::error("Writes are refused until {}: {}",
                    error.sync_failed ? "the server is restarted" : "the log can be written",
                    error.what());
    }
    persistence_.sync_failed = broken_ = error.sync_failed;
    persistence_.failure = error.error_number;
    broken_ ? group_.clear() : commit_.set(500ms);
    tell_subscribers();
  }

  void tell_subscribers() {
    for (std::size_t i = 0; i < engine_.core_count(); ++i) {
      Core& core = engine_.core(static_cast<CoreId>(i));
      if (core.awaits_disk && core.awaits_disk.exchange(false)) {
        caf::anon_send(core.cast().subscriber, Nudge{});
      }
    }
  }

  Engine& engine_;
  store::Persistence& persistence_;
  DiskCast& disk_;
  Worker& worker_;
  Worker& syncer_;
  store::FrameDraft group_;
  Ticket gathered_ = 0;
  Alarm commit_;
  Alarm each_second_;
  bool unsynced_ = false;
  bool syncing_ = false;
  bool broken_ = false;
};

}  // namespace

caf::actor spawn_log_writer(caf::actor_system& system, Engine& engine, DiskCast& disk,
                            Worker& worker, Worker& syncer) {
  return system.spawn<LogWriter>(engine, disk, worker, syncer);
}

}  // namespace mayfly::actors
