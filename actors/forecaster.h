#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "actors/core.h"
#include "store/survey/census.h"

namespace mayfly::actors {

/// Paces the census of one core's partition, in slices between clients' batches.
/// It must outlive the engine's actors. Any thread may call it.
class Forecaster {
 public:
  explicit Forecaster(Core& core);

  /// Starts a census, unless one is under way or the last was too recent for what it cost.
  /// Nothing else starts one, so it costs nothing while nobody asks.
  void refresh();
  /// Null before the first census has finished.
  std::shared_ptr<const store::Deadlines> latest() const { return latest_; }
  /// Of the census under way, from 0 to 1.
  double progress() const { return progress_; }

 private:
  void begin();
  void run_slice(store::Instant now);
  bool has_busy_clients();

  Core& core_;
  Alarm next_slice_;
  std::optional<store::Census> census_;
  SteadyTime began_;
  SteadyTime last_slice_;
  SteadyTime::duration work_{};
  std::uint64_t commands_seen_ = 0;

  /// The latest possible time while a census is under way.
  std::atomic<SteadyTime> resting_until_{};
  std::atomic<double> progress_ = 0;
  std::atomic<std::shared_ptr<const store::Deadlines>> latest_;
};

}  // namespace mayfly::actors
