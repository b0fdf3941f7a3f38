#pragma once

#include <atomic>
#include <vector>

#include "store/command.h"

namespace mayfly::store {

class Workspace;

/// The clients that ran MONITOR. Their lines are notices, so they arrive in the one order, and
/// only once what they show is safe on disk.
class Monitors {
 public:
  /// Any core may ask at any time.
  bool any() const { return any_.load(std::memory_order_relaxed); }

  /// These two need every partition.
  void add(ClientAddress client);
  void remove(ClientAddress client);

  /// The workspace must hold a partition. `shown_bytes` counts the lines of its lane.
  void show(Workspace& workspace, std::size_t& shown_bytes, Db db, std::string_view source,
            const Command& command, Args args) const;

 private:
  std::vector<ClientAddress> clients_;
  std::atomic<bool> any_ = false;
};

}  // namespace mayfly::store
