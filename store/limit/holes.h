#pragma once

#include <atomic>

#include "store/run/workspace.h"

namespace mayfly::store {

/// Free space between blocks that are still in use. It stays resident, and only blocks of the same
/// size can fill it, so it builds up when the sizes of values shift.
///
/// Near the limit, a sweep moves records together so that whole pages come free. What a sweep
/// cannot close counts towards the limit.
class Holes {
 public:
  /// Measures again each time that a small share of the limit has been written. For any core.
  void note_writes(Store& store, std::size_t bytes);
  /// The bytes beyond those that are put up with. For any core.
  std::size_t excess(std::size_t limit) const { return beyond_tolerance(measured_, limit); }

  // The rest needs every partition.

  /// Does some of a sweep, first starting one if holes have grown. Returns true if more is left.
  bool sweep(Workspace& workspace, Budget budget);
  bool sweeping() const { return keyspaces_left_ > 0; }
  /// The excess that the last sweep left, and that is still there.
  std::size_t lasting(std::size_t limit) const { return beyond_tolerance(left_by_sweep_, limit); }

 private:
  static std::size_t beyond_tolerance(std::size_t bytes, std::size_t limit);
  void measure(Store& store);

  std::atomic<std::size_t> written_ = 0;
  std::atomic<std::size_t> measured_ = 0;
  std::size_t left_by_sweep_ = 0;
  Instant checked_;
  std::size_t keyspaces_left_ = 0;
  std::size_t slots_left_ = 0;
};

}  // namespace mayfly::store
