#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "store/basics.h"

namespace mayfly::store {

/// How the data stands with the disk.
struct Persistence {
  /// Whether changes go to a log, and whether there are any files at all. Fixed before serving.
  bool logged = false;
  bool has_files = false;

  std::atomic<bool> loading = false;
  std::atomic<double> loaded_share = 0;

  /// The changes of every ticket up to this are as safe as `appendfsync` asks, and may be shown.
  alignas(64) std::atomic<Ticket> safe = 0;
  /// The `errno` that keeps the log from being written, or zero. Writes are refused meanwhile.
  std::atomic<int> failure = 0;
  /// The failure is one that lasts until a restart.
  std::atomic<bool> sync_failed = false;
  /// Nothing from this ticket on may reach the disk: it holds half of a script that was ended.
  std::atomic<Ticket> cut_off = UINT64_MAX;

  enum class AtExit : std::uint8_t { as_needed, take_snapshot, skip_snapshot };
  std::atomic<AtExit> at_exit = AtExit::as_needed;

  alignas(64) std::atomic<std::uint64_t> log_bytes = 0;
  std::atomic<std::uint64_t> snapshot_bytes = 0;
  /// What partitions have captured and the snapshot writer has yet to write.
  std::atomic<std::size_t> snapshot_backlog = 0;
  /// Past this the walk waits for the writer.
  bool snapshot_backed_up() const { return snapshot_backlog > std::size_t{4} << 20; }

  // The rest changes only while every partition is held.

  bool snapshot_wanted = false;
  bool snapshot_running = false;
  /// Clients whose SAVE waits for the wanted snapshot.
  std::vector<ClientAddress> savers;
  Instant last_save;
  bool last_save_succeeded = true;
  std::uint64_t snapshots_taken = 0;
  /// The store's count of changes when the last good snapshot began.
  std::uint64_t changes_saved = 0;
};

inline constexpr std::string_view still_loading = "LOADING Mayfly is loading the dataset in memory";

inline constexpr std::string_view no_files =
    "ERR This server writes no files: it was started with appendonly no and save \"\"";

/// The reply to a write while the log cannot be written.
std::string write_refusal(int failure);
/// The reply to a request that made or saw a change which then could not be logged.
std::string unlogged_outcome(int failure);

}  // namespace mayfly::store
