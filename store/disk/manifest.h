#pragma once

#include <string>
#include <vector>

#include "store/disk/files.h"

namespace mayfly::store {

inline const std::string manifest_name = "manifest.mayfly";
inline const std::string snapshot_name = "snapshot.mayfly";

std::string log_name(std::uint64_t generation);
/// What a file is called until it is whole.
std::string draft_name(const std::string& name);

/// The list of the files that make up a store, which is how a missing one is noticed.
/// A snapshot of some generation holds all that the logs of earlier generations do.
struct Manifest {
  struct Log {
    std::uint64_t generation = 0;
    /// Its frames reach at least this far. Only the last log's may go further.
    std::uint64_t end = 0;
  };

  /// Also accepts a folder without one that is empty or holds only a snapshot, as a restored
  /// backup does. Throws Damage if a file is missing.
  static Manifest read(Folder& folder);
  /// Replaces the folder's, durably and in one step.
  void write(Folder& folder) const;

  /// At a start: makes the folder durably hold what was read from it, and nothing more.
  void confirm(Folder& folder) const;

  /// Removes the store's files that this does not list.
  void remove_leftovers(Folder& folder) const;

  std::uint64_t latest_generation() const {
    return std::max(snapshot_generation, logs.empty() ? 0 : logs.back().generation);
  }
  void note_snapshot(std::uint64_t generation);

  std::uint64_t store_id = 0;
  /// Zero if there is no snapshot.
  std::uint64_t snapshot_generation = 0;
  std::vector<Log> logs;
};

}  // namespace mayfly::store
