#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "actors/clock.h"

namespace asio {
class io_context;
}

namespace mayfly::actors {

/// Something that a loop runs when it has been scheduled: an actor with mail.
class Runnable {
 public:
  virtual void run() = 0;

 protected:
  ~Runnable() = default;

 private:
  friend class Loop;
  Runnable* next_ = nullptr;
};

/// One thread's events: Asio's, alarms, and actors with mail.
/// Only `schedule`, `core` and `is_asleep` may be called from another thread.
class Loop {
 public:
  explicit Loop(const Clock& clock, store::CoreId core = {});
  ~Loop();

  const Clock& clock() const { return clock_; }
  /// The core that it belongs to, if any.
  store::CoreId core() const { return core_; }
  /// The steady time at the last `poll`, which is cheaper to read than the clock.
  SteadyTime recent_time() const { return recent_time_; }
  asio::io_context& io();

  /// A lock-free push, and a system call only if the loop is asleep.
  void schedule(Runnable& runnable);
  bool has_mail() const { return scheduled_ != nullptr; }
  bool is_asleep() const { return asleep_.load(std::memory_order_relaxed); }

  /// Handles I/O that is ready. With `may_sleep`, first waits for some, or for mail or an alarm.
  void poll(bool may_sleep);
  /// Lets other threads on this CPU go first. After serving clients, that tends to bring more
  /// requests, and spares both sides a sleep and a wake-up. While it does not, this does nothing
  /// on most calls, so a light load pays for no looking.
  void give_way();
  /// Each returns whether there was anything to do.
  bool run_actors();
  bool ring_alarms();

 private:
  friend class Alarm;
  using Alarms = std::multimap<SteadyTime, class Alarm*>;
  struct Io;

  void sleep();

  const Clock& clock_;
  store::CoreId core_;
  std::unique_ptr<Io> io_;
  Alarms alarms_;
  SteadyTime recent_time_;
  SteadyTime no_yielding_until_;
  /// Grows with each `give_way` in a row that brought nothing, and is how many are then skipped.
  int discouragement_ = 0;
  int skips_left_ = 0;
  /// Oldest first. A member, so that a busy script can run the actors that stand behind its own.
  Runnable* this_pass_ = nullptr;
  alignas(64) std::atomic<Runnable*> scheduled_ = nullptr;
  std::atomic<bool> asleep_ = false;
};

/// Calls back on its loop at a time of the loop's clock. Unlike CAF's delayed messages it can be
/// cancelled, and needs no other thread.
class Alarm {
 public:
  Alarm(Loop& loop, std::function<void()> ring) : loop_(loop), ring_(std::move(ring)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { cancel(); }

  /// Replaces any earlier setting. With no delay it rings after the clients' next turn.
  void set(std::chrono::microseconds delay);
  void cancel();
  bool is_set() const { return place_.has_value(); }

 private:
  friend class Loop;

  Loop& loop_;
  std::function<void()> ring_;
  std::optional<Loop::Alarms::iterator> place_;
};

}  // namespace mayfly::actors
