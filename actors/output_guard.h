#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "actors/core.h"
#include "store/shared/settings.h"

namespace mayfly::actors {

/// Watches one client's unsent output. It enforces `client-output-buffer-limit`, and has the
/// reapers ease off for a subscriber that is behind but still reading.
class OutputGuard {
 public:
  /// `over_limit` gets the cause, and must close the client.
  OutputGuard(Core& core, std::function<void(std::string_view)> over_limit);

  void sent(std::size_t bytes) { sent_lately_ += bytes; }
  void check_hard_limit(std::size_t unsent, bool subscriber);
  /// Call after each attempt to send.
  void review(std::size_t unsent, bool subscriber) {
    if (unsent > 0 || unsent_ > 0) review_backlog(unsent, subscriber);
  }
  void stand_down();

  /// False for a monitor, whose output the reapers have no part in.
  bool paces_reapers = true;

 private:
  const store::OutputLimit& limit_for(bool subscriber) const {
    return subscriber ? settings_.subscriber_output : settings_.normal_output;
  }
  void review_backlog(std::size_t unsent, bool subscriber);
  void check_progress();
  void set_lagging(bool lagging);

  Core& core_;
  const store::Settings& settings_;
  std::function<void(std::string_view)> over_limit_;
  Alarm progress_check_;
  std::optional<SteadyTime> over_soft_limit_since_;
  std::size_t unsent_ = 0;
  std::size_t sent_lately_ = 0;
  bool subscriber_ = false;
  bool reading_ = true;
  bool lagging_ = false;
};

}  // namespace mayfly::actors
