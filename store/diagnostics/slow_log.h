#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "store/command.h"

namespace mayfly::store {

class Workspace;
struct Session;

/// The latest slow commands. Each core keeps those that it ran, and reading merges them.
class SlowLog {
 public:
  struct Entry {
    std::uint64_t id;
    PreciseInstant when;
    std::chrono::microseconds took;
    /// Cut short if they are many or long.
    std::vector<std::string> words;
    std::string peer;
    std::string client_name;
  };

  explicit SlowLog(std::size_t cores) : shares_(cores) {}

  /// The workspace must hold a partition.
  void add(const Workspace& workspace, const Session& session, const Command& command, Args args,
           std::chrono::microseconds took);
  /// Changes whenever the core adds an entry. Only for that core.
  std::uint64_t mark(CoreId core) const { return shares_[number(core)].added; }

  /// These two need every partition.
  std::vector<const Entry*> newest_first() const;
  void reset();

 private:
  struct alignas(64) Share {
    std::deque<Entry> entries;
    std::uint64_t added = 0;
    /// What this core added has pushed out every entry before this one, on any core.
    std::uint64_t first_kept_id = 0;
  };

  std::atomic<std::uint64_t> next_id_ = 0;
  std::vector<Share> shares_;
};

}  // namespace mayfly::store
