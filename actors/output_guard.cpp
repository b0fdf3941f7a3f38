#include "actors/output_guard.h"

#include <fmt/format.h>

#include "actors/engine.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

/// A subscriber is behind with this much unsent, or a quarter of its hard limit if that is less.
constexpr std::size_t lagging_bytes = std::size_t{2} << 20;

/// One that takes less than this in a period has stopped reading, and is not waited for.
constexpr std::size_t least_progress = std::size_t{256} << 10;
constexpr std::chrono::seconds progress_period(1);

}  // namespace

OutputGuard::OutputGuard(Core& core, std::function<void(std::string_view)> over_limit)
    : core_(core),
      settings_(core.store().settings),
      over_limit_(std::move(over_limit)),
      progress_check_(core.loop(), [this] { check_progress(); }) {}

void OutputGuard::check_hard_limit(std::size_t unsent, bool subscriber) {
  const std::size_t hard = limit_for(subscriber).hard;
  if (hard == 0 || unsent <= hard) return;
  over_limit_(fmt::format("its unsent output passed client-output-buffer-limit, {} bytes", hard));
}

void OutputGuard::review_backlog(std::size_t unsent, bool subscriber) {
  unsent_ = unsent;
  subscriber_ = subscriber;
  if (unsent == 0) return stand_down();
  if (!progress_check_.is_set()) {
    sent_lately_ = 0;
    progress_check_.set(progress_period);
  }

  const store::OutputLimit& limit = limit_for(subscriber);
  const std::size_t mark =
      limit.hard == 0 ? lagging_bytes : std::min(lagging_bytes, limit.hard / 4);
  set_lagging(subscriber && paces_reapers && reading_ && unsent > mark);

  const SteadyTime now = core_.loop().clock().steady();
  if (limit.soft == 0 || unsent < limit.soft) {
    over_soft_limit_since_.reset();
  } else if (!over_soft_limit_since_) {
    over_soft_limit_since_ = now;
  } else if (std::chrono::floor<std::chrono::seconds>(now - *over_soft_limit_since_).count() >
             limit.soft_seconds) {
    return over_limit_(
        fmt::format("its unsent output stayed over client-output-buffer-limit, {} bytes for {} s",
                    limit.soft.load(), limit.soft_seconds.load()));
  }
  check_hard_limit(unsent, subscriber);
}

void OutputGuard::check_progress() {
  reading_ = sent_lately_ >= least_progress;
  review_backlog(unsent_, subscriber_);
}

void OutputGuard::stand_down() {
  set_lagging(false);
  progress_check_.cancel();
  over_soft_limit_since_.reset();
  reading_ = true;
}

void OutputGuard::set_lagging(bool lagging) {
  if (std::exchange(lagging_, lagging) == lagging) return;
  core_.engine().lagging_subscribers += lagging ? 1 : -1;
}

}  // namespace mayfly::actors
