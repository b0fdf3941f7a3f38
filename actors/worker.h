#pragma once

#include <atomic>
#include <caf/actor.hpp>
#include <thread>

#include "actors/loop.h"

namespace mayfly::actors {

/// A loop on a thread of its own, for actors that wait on the disk.
class Worker {
 public:
  Worker(caf::actor_system& system, const Clock& clock);
  ~Worker();

  Loop& loop() { return loop_; }
  /// Calls `errand` on this loop. Any thread may ask.
  void post(std::function<void()> errand);

  /// Tests call `turn` themselves instead.
  void start(const char* thread_name);
  /// Returns once what was posted before has run.
  void stop();
  bool turn(bool may_sleep);

  /// Ends an actor of this loop, which has stopped.
  void dismiss(const caf::actor& actor);

 private:
  Loop loop_;
  caf::actor porter_;
  std::thread thread_;
  bool stopping_ = false;
};

}  // namespace mayfly::actors
