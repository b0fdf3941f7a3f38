#pragma once

#include <functional>
#include <vector>

#include "actors/engine.h"
#include "store/disk/files.h"
#include "store/shared/settings.h"

namespace mayfly::actors {

struct DiskCast;

/// Decides when a snapshot is taken, begins it, and tells those who waited for it.
/// It lives on the first core, and does each of these while holding every partition.
class Snapshots {
 public:
  /// Call with every partition held, once the files are open.
  Snapshots(Engine& engine, DiskCast& disk);

  /// Looks again at the settings, and at whether a snapshot is wanted.
  void review();
  /// The snapshot writer is done.
  void finished(store::DiskOutcome outcome);

  /// Takes a snapshot of all that has happened so far, then tells whether that succeeded.
  void take(std::function<void(bool)> done);
  bool has_unsaved_changes() const;

 private:
  bool is_due() const;
  void gate_writes();
  void begin_if_wanted(store::Workspace& workspace);
  void hold(std::function<void(store::Workspace&)> task);

  Engine& engine_;
  store::Store& store_;
  DiskCast& disk_;
  Alarm each_second_;
  std::uint64_t store_id_;
  std::uint64_t generation_;

  // Copied from the settings, which only a partition's holder may read.
  std::vector<store::Settings::SaveRule> rules_;
  std::size_t least_log_;
  std::size_t log_growth_percent_;

  bool running_ = false;
  store::DiskOutcome last_outcome_;
  SteadyTime last_attempt_;
  SteadyTime last_success_;
  std::uint64_t changes_at_begin_ = 0;
  std::uint64_t changes_saved_ = 0;
  std::size_t memory_at_begin_;
  std::vector<store::ClientAddress> savers_;
  std::vector<std::function<void(bool)>> awaiting_next_;
  std::vector<std::function<void(bool)>> awaiting_this_;
};

}  // namespace mayfly::actors
