#include "actors/disk_cast.h"
#include "actors/messages.h"
#include "actors/pinned_actor.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

class SnapshotWriter final : public PinnedActor {
 public:
  SnapshotWriter(caf::actor_config& config, Engine& engine, DiskCast& disk, Worker& worker,
                 std::function<void(store::DiskOutcome)> finished)
      : PinnedActor(config, worker.loop()),
        engine_(engine),
        persistence_(engine.store().persistence),
        disk_(disk),
        finished_(std::move(finished)) {}

  caf::behavior make_behavior() override {
    return {
        [this](const SnapshotBegun& begun) {
          outcome_ = {};
          reports_missing_ = engine_.core_count() + (begun.rotates_log ? 1 : 0);
          replaced_bytes_ = persistence_.log_bytes;
          attempt(
              [&] { file_.emplace(disk_.folder, begun.store_id, begun.generation, begun.counts); });
        },
        [this](const Captured& captured) {
          attempt([&] { file_->append(*captured.keys); });
          persistence_.snapshot_backlog -= captured.keys->payload_size();
          if (captured.last) count_report();
        },
        [this](const Rotated& rotated) {
          if (rotated.replaced_bytes) {
            replaced_bytes_ = *rotated.replaced_bytes;
          } else if (outcome_) {
            outcome_ = std::unexpected(rotated.replaced_bytes.error());
          }
          count_report();
        },
    };
  }

 private:
  /// After a failure the rest of the snapshot is still received, and dropped.
  template <class Step>
  void attempt(Step step) {
    try {
      if (outcome_) step();
    } catch (const store::DiskError& error) {
      outcome_ = std::unexpected(error);
      file_.reset();
    }
  }

  void count_report() {
    if (--reports_missing_ > 0) return;
    attempt([&] {
      persistence_.snapshot_bytes = file_->commit(disk_.manifest);
      persistence_.log_bytes -= replaced_bytes_;
    });
    file_.reset();
    finished_(outcome_);
  }

  Engine& engine_;
  store::Persistence& persistence_;
  DiskCast& disk_;
  std::function<void(store::DiskOutcome)> finished_;
  std::optional<store::SnapshotFile> file_;
  store::DiskOutcome outcome_;
  std::size_t reports_missing_ = 0;
  std::uint64_t replaced_bytes_ = 0;
};

}  // namespace

caf::actor spawn_snapshot_writer(caf::actor_system& system, Engine& engine, DiskCast& disk,
                                 Worker& worker, std::function<void(store::DiskOutcome)> finished) {
  return system.spawn<SnapshotWriter>(engine, disk, worker, std::move(finished));
}

}  // namespace mayfly::actors
