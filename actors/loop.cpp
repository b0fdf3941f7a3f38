#include "actors/loop.h"

#include <sys/eventfd.h>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/steady_timer.hpp>
#include <thread>

namespace mayfly::actors {

struct Loop::Io {
  Io() { await_bell(); }

  void await_bell() {
    bell.async_wait(asio::posix::stream_descriptor::wait_read, [this](std::error_code error) {
      if (error) return;
      eventfd_t rings = 0;
      eventfd_read(bell.native_handle(), &rings);
      await_bell();
    });
  }

  // With this hint Asio takes no locks. Only the loop's own thread uses the context.
  asio::io_context context{ASIO_CONCURRENCY_HINT_UNSAFE};
  asio::posix::stream_descriptor bell{context, eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  asio::steady_timer timer{context};
  SteadyTime timer_due = SteadyTime::max();
};

Loop::Loop(const Clock& clock, store::CoreId core)
    : clock_(clock), core_(core), io_(std::make_unique<Io>()) {}

Loop::~Loop() = default;

asio::io_context& Loop::io() { return io_->context; }

void Loop::schedule(Runnable& runnable) {
  runnable.next_ = scheduled_.load(std::memory_order_relaxed);
  while (!scheduled_.compare_exchange_weak(runnable.next_, &runnable)) {
  }
  if (asleep_ && asleep_.exchange(false)) eventfd_write(io_->bell.native_handle(), 1);
}

void Loop::poll(bool may_sleep) {
  if (may_sleep) sleep();
  io_->context.poll();
  recent_time_ = clock_.steady();
}

void Loop::give_way() {
  using namespace std::chrono_literals;
  // Less than a client pays to wake a sleeping core. A time and not a count of looks, since among
  // more threads than CPUs each yield is a switch.
  constexpr auto longest_look = 12us;
  constexpr int most_skips = 32;
  if (skips_left_ > 0) {
    --skips_left_;
    return;
  }
  const SteadyTime before = clock_.steady();
  if (before < no_yielding_until_) return;
  bool found = false;
  SteadyTime now = before;
  for (; !found && now - before < longest_look; now = clock_.steady()) {
    std::this_thread::yield();
    found = io_->context.poll() > 0 || has_mail();
  }
  skips_left_ = discouragement_ = found ? 0 : std::min(2 * discouragement_ + 1, most_skips);
  // Beside a thread that never stops, each yield would cost a whole time slice.
  if (now - before > 1500us) no_yielding_until_ = before + 200ms;
}

void Loop::sleep() {
  if (!alarms_.empty()) {
    const SteadyTime due = alarms_.begin()->first;
    if (due <= clock_.steady()) return;
    // A timer that is set too early only costs a spare turn, so it is never pushed back.
    if (due < io_->timer_due) {
      io_->timer_due = due;
      io_->timer.expires_at(due);
      io_->timer.async_wait([this](std::error_code error) {
        if (!error) io_->timer_due = SteadyTime::max();
      });
    }
  }
  asleep_ = true;
  if (scheduled_ == nullptr) io_->context.run_one();
  asleep_.store(false, std::memory_order_relaxed);
}

bool Loop::run_actors() {
  // Enough for a batch to go through every actor, while endless mail cannot starve the sockets.
  constexpr int most_passes = 16;
  int passes = 0;
  for (; passes < most_passes; ++passes) {
    if (this_pass_ == nullptr) {
      if (scheduled_.load(std::memory_order_relaxed) == nullptr) break;
      for (Runnable* newest = scheduled_.exchange(nullptr); newest != nullptr;) {
        Runnable* const moved = std::exchange(newest, newest->next_);
        moved->next_ = std::exchange(this_pass_, moved);
      }
    }
    while (this_pass_ != nullptr) std::exchange(this_pass_, this_pass_->next_)->run();
  }
  return passes > 0;
}

bool Loop::ring_alarms() {
  if (alarms_.empty()) return false;
  const SteadyTime now = clock_.steady();
  bool rang = false;
  // Counted, since a callback may set an alarm that is due at once.
  for (auto left = alarms_.size(); left > 0 && !alarms_.empty() && alarms_.begin()->first <= now;
       --left) {
    Alarm& alarm = *alarms_.begin()->second;
    alarm.cancel();
    alarm.ring_();
    rang = true;
  }
  return rang;
}

void Alarm::set(std::chrono::microseconds delay) {
  cancel();
  place_ = loop_.alarms_.emplace(loop_.clock_.steady() + delay, this);
}

void Alarm::cancel() {
  if (place_) loop_.alarms_.erase(*place_);
  place_.reset();
}

}  // namespace mayfly::actors
