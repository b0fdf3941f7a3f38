#pragma once

#include <atomic>
#include <optional>

#include "actors/core.h"
#include "store/survey/census.h"

namespace mayfly::actors {

/// Paces the census of one core's partition, in slices between clients' batches.
/// It must outlive the engine's actors. One thread may call it, which need not be a core.
class Forecaster {
 public:
  explicit Forecaster(Core& core);

  /// Starts a census, unless one is under way or the last was too recent for what it cost.
  /// Nothing else starts one, so it costs nothing while nobody asks.
  void refresh();
  /// Null before the first census has finished. It is good until the next call.
  const store::Deadlines* latest();
  /// Of the census under way, from 0 to 1.
  double progress() const { return progress_; }

 private:
  void take_count();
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

  /// The latest possible time while a census is under way. Until it is lowered, `counted_` is the
  /// core's, and from then on the caller's.
  std::atomic<SteadyTime> resting_until_{};
  std::atomic<double> progress_ = 0;
  std::optional<store::Deadlines> counted_;
  std::optional<store::Deadlines> latest_;
};

}  // namespace mayfly::actors
