#pragma once

#include <atomic>
#include <string_view>

namespace mayfly::store {

/// What any core may know of the running script, or ask of it.
struct ScriptStatus {
  /// It has run past `lua-time-limit`.
  std::atomic<bool> busy = false;
  /// It has changed data, so ending it would leave half of its work.
  std::atomic<bool> wrote = false;
  std::atomic<bool> kill_requested = false;
  /// The server is shutting down, which ends a busy script even if it wrote.
  std::atomic<bool> stopping = false;
};

inline constexpr std::string_view busy_with_script =
    "BUSY Mayfly is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.";

}  // namespace mayfly::store
