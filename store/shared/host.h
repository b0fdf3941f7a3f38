#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "store/basics.h"

namespace mayfly::store {

struct ProcessFacts {
  std::int64_t pid = 0;
  std::string os;
  std::chrono::seconds uptime{};
  std::size_t clients = 0;
  std::size_t resident_bytes = 0;
  std::size_t system_bytes = 0;
  std::chrono::microseconds user_cpu{};
  std::chrono::microseconds system_cpu{};
};

/// What commands need of the program around the store. Called from any core.
class Host {
 public:
  virtual ~Host() = default;

  virtual ProcessFacts facts() const = 0;
  /// Called after CONFIG SET, while every partition is held.
  virtual void settings_changed() = 0;
  /// Called after `Persistence::snapshot_wanted` was set.
  virtual void snapshot_wanted() = 0;
  /// Begins to drain; returns at once.
  virtual void shut_down() = 0;

  /// Times scripts, during which the store's own time is frozen.
  virtual std::chrono::steady_clock::time_point steady_time() const = 0;
  /// Called again and again on the core that runs a busy script, to answer its clients meanwhile.
  virtual void serve_while_busy(CoreId core) = 0;

  // The defaults suit an allocator that tells nothing of its pages.

  /// Returns the bytes that lie free in pages which other blocks keep resident. If the allocator
  /// holds more than `ceiling` in all, it first gives back the pages that are wholly free.
  virtual std::size_t trim_heap(std::size_t /*ceiling*/) { return 0; }
  /// Moves a block out of a page that is partly free. Returns where the block is now.
  virtual void* repack(void* block, std::size_t /*size*/) { return block; }
};

}  // namespace mayfly::store
