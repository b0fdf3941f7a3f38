#pragma once

#include <caf/actor.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "actors/engine.h"
#include "actors/worker.h"
#include "store/disk/log_file.h"

namespace mayfly::actors {

/// The actors that write files, and what they share. The manifest and the log pass from one to the
/// other with their messages: the log writer has them, except while a snapshot is being committed.
struct DiskCast {
  store::Folder& folder;
  store::Manifest manifest;
  std::optional<store::LogFile> log;

  caf::actor log_writer;
  caf::actor snapshot_writer;
};

/// Writes each ticket's changes in order, many to a sync, and then lets them be shown.
/// `syncer` does the syncs that writes do not wait for.
/// Receives: Changes.  Sends: Nudge to subscriber actors; Rotated to the snapshot writer.
caf::actor spawn_log_writer(caf::actor_system& system, Engine& engine, DiskCast& disk,
                            Worker& worker, Worker& syncer);

/// Writes what the partitions capture, and commits it once the log has moved on.
/// Receives: SnapshotBegun, Captured, Rotated.
caf::actor spawn_snapshot_writer(caf::actor_system& system, Engine& engine, DiskCast& disk,
                                 Worker& worker, std::function<void(store::DiskOutcome)> finished);

}  // namespace mayfly::actors
