#include "actors/keeper.h"

#include <spdlog/spdlog.h>

#include "actors/disk_cast.h"
#include "actors/snapshots.h"
#include "store/disk/recovery.h"
#include "store/rdb/moving_in.h"
#include "store/rdb/stray_dump.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using namespace std::chrono_literals;

constexpr std::array worker_names{"log", "sync", "snapshot"};
enum WorkerRole : std::uint8_t { log_role, sync_role, snapshot_role };

}  // namespace

Keeper::Keeper(caf::actor_system& system, Engine& engine, store::Folder* folder)
    : engine_(engine), persistence_(engine.store().persistence), folder_(folder) {
  store::Settings& settings = engine.store().settings;
  settings.files_fixed = {settings.appendonly, settings.writes_files()};
  persistence_.last_save = std::chrono::floor<store::Millis>(engine.clock().wall());
  if (!settings.import_rdb.empty()) dump_ = store::open_for_reading(settings.import_rdb);
  persistence_.loading = folder != nullptr || dump_ != nullptr;
  if (folder == nullptr) return;
  recovery_ = std::make_unique<store::Recovery>(*folder);
  persistence_.logged = settings.appendonly;
  persistence_.has_files = settings.writes_files();
  if (!persistence_.has_files) return;

  while (workers_.size() < worker_names.size()) {
    workers_.push_back(std::make_unique<Worker>(system, engine.clock()));
  }
  disk_.reset(new DiskCast{*folder, recovery_->manifest()});
  disk_->log_writer =
      spawn_log_writer(system, engine, *disk_, *workers_[log_role], *workers_[sync_role]);
  disk_->snapshot_writer = spawn_snapshot_writer(
      system, engine, *disk_, *workers_[snapshot_role], [this](const store::DiskOutcome& outcome) {
        home().post([this, outcome] { snapshots_->finished(outcome); });
      });
  engine.disk = disk_.get();
}

Keeper::~Keeper() {
  for (const auto& worker : workers_) worker->stop();
  engine_.dismiss_actors();
  if (disk_ == nullptr) return;
  while (workers_[sync_role]->turn(false) || workers_[log_role]->loop().run_actors()) {
  }
  workers_[log_role]->dismiss(disk_->log_writer);
  workers_[snapshot_role]->dismiss(disk_->snapshot_writer);
  // The actors' alarms must go before the loops do.
  disk_.reset();
}

void Keeper::load(std::chrono::milliseconds patience,
                  std::function<void(std::optional<std::string>)> loaded) {
  loaded_ = std::move(loaded);
  if (!persistence_.loading) return loaded_(std::nullopt);
  if (recovery_ == nullptr) begin_import();
  load_started_ = engine_.clock().steady();
  next_progress_report_ = load_started_ + 1s;
  while (engine_.clock().steady() - load_started_ < patience) {
    store::Effects effects;
    store::Workspace workspace(engine_.store(), CoreId{}, engine_.store().all_partitions(),
                               {.time = engine_.clock().wall(), .replaying = true}, effects);
    if (load_slice(workspace))
      return home().post([this] { home().dispatcher().ask_for_delivery(); });
  }
  spdlog::info("Loading stored data; clients get LOADING meanwhile");
  load_later();
}

void Keeper::load_later() {
  home().post([this] {
    home().dispatcher().submit([this](store::Workspace& workspace) {
      load_slice(workspace) ? home().dispatcher().ask_for_delivery() : load_later();
    });
  });
}

/// Returns true once the load is over, for better or worse.
bool Keeper::load_slice(store::Workspace& workspace) {
  constexpr int steps_a_slice = 4;
  const SteadyTime now = engine_.clock().steady();
  try {
    store::Loader& loader =
        moving_in_ != nullptr ? static_cast<store::Loader&>(*moving_in_) : *recovery_;
    bool done = false;
    for (int step = 0; step < steps_a_slice && !done; ++step) done = loader.load_some(workspace);
    persistence_.loaded_share = loader.progress();
    if (now >= next_progress_report_) {
      next_progress_report_ = now + 2s;
      spdlog::info("Loading: {:.0f}%", loader.progress() * 100);
    }
    if (!done) return false;
    if (dump_ != nullptr) {
      begin_import();
      return false;
    }
    if (moving_in_ == nullptr) store::rdb::mind_stray_dump(engine_.store(), *folder_);
    spdlog::info("Loaded {} in {} ms", loader.summary(),
                 (engine_.clock().steady() - load_started_) / 1ms);
    engine_.store().settle_heap(CoreId{});
    if (recovery_ != nullptr) open_files();
    moving_in_.reset();
  } catch (const std::runtime_error& error) {
    moving_in_.reset();
    loaded_(error.what());
    return true;
  }
  persistence_.loading = false;
  loaded_(std::nullopt);
  return true;
}

void Keeper::begin_import() {
  std::optional<store::rdb::MovingIn::Destination> destination;
  if (disk_ != nullptr) destination = {&disk_->folder, &disk_->manifest};
  moving_in_ =
      std::make_unique<store::rdb::MovingIn>(engine_.store(), std::move(dump_), destination);
}

void Keeper::open_files() {
  if (const auto& tail = recovery_->torn_tail()) {
    spdlog::warn("{}; it is {}", *tail, persistence_.logged ? "cut off" : "passed over");
  }
  const bool imported = moving_in_ != nullptr;
  persistence_.snapshot_bytes =
      imported ? moving_in_->snapshot_bytes() : recovery_->snapshot_bytes();
  persistence_.log_bytes = imported ? 0 : recovery_->log_bytes();
  if (disk_ == nullptr) return;
  // The manifest comes first: a log without one would look like a store that lost it.
  disk_->manifest.confirm(disk_->folder);
  if (persistence_.logged) disk_->log.emplace(disk_->folder, disk_->manifest, recovery_->log_end());
  snapshots_ = std::make_unique<Snapshots>(engine_, *disk_);
}

void Keeper::start() {
  for (std::size_t i = 0; i < workers_.size(); ++i) workers_[i]->start(worker_names.at(i));
}

std::size_t Keeper::worker_count() const { return workers_.size(); }

bool Keeper::turn(std::size_t worker) { return workers_[worker]->turn(false); }

void Keeper::review() {
  home().post([this] {
    if (snapshots_ != nullptr) snapshots_->review();
  });
}

void Keeper::save_for_exit(std::function<void(bool)> done) {
  home().post([this, done = std::move(done)] {
    using enum store::Persistence::AtExit;
    const auto choice = persistence_.at_exit.load();
    if (moving_in_ != nullptr) spdlog::warn("The import is abandoned");
    if (snapshots_ == nullptr || persistence_.loading || choice == skip_snapshot) return done(true);
    const bool needed = !persistence_.logged && snapshots_->has_unsaved_changes();
    needed || choice == take_snapshot ? snapshots_->take(done) : done(true);
  });
}

bool Keeper::close() {
  for (const auto& worker : workers_) worker->stop();
  if (disk_ == nullptr || !disk_->log) return true;
  // After a failed sync, a seal would vouch for bytes that may be lost.
  if (persistence_.sync_failed) return false;
  try {
    disk_->log->close();
    return true;
  } catch (const store::DiskError& error) {
    spdlog::error("Closing the log failed: {}", error.what());
    return false;
  }
}

}  // namespace mayfly::actors
