#include "store/diagnostics/latency_history.h"

#include "store/diagnostics/diagnostics.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {

void Spikes::add(Spike spike) {
  ++count_;
  total_millis_ += spike.millis;
  std::uint32_t worst = worst_millis_;
  while (worst < spike.millis && !worst_millis_.compare_exchange_weak(worst, spike.millis)) {
  }

  std::atomic<Spike>& latest = ring_[(taken_ + kept - 1) % kept];
  for (Spike seen = latest; seen.second == spike.second;) {
    if (seen.millis >= spike.millis || latest.compare_exchange_weak(seen, spike)) return;
  }
  ring_[taken_++ % kept] = spike;
}

std::vector<Spikes::Spike> Spikes::recent() const {
  std::vector<Spike> spikes;
  for (const Spike spike : ring_) {
    if (spike.millis > 0) spikes.push_back(spike);
  }
  // Cores can add out of order, and two can each take a place for the same second.
  std::ranges::sort(spikes, [](Spike a, Spike b) {
    return std::tie(a.second, b.millis) < std::tie(b.second, a.millis);
  });
  spikes.erase(std::ranges::unique(spikes, {}, &Spike::second).begin(), spikes.end());
  return spikes;
}

bool Spikes::reset() {
  for (std::atomic<Spike>& place : ring_) place = Spike{};
  worst_millis_ = 0;
  total_millis_ = 0;
  return count_.exchange(0) > 0;
}

void note_latency(Store& store, LatencyEvent event, std::chrono::nanoseconds took,
                  PreciseInstant when) {
  const std::size_t threshold = store.settings.latency_threshold;
  const auto millis = static_cast<std::uint32_t>(took / Millis(1));
  if (threshold == 0 || millis < threshold) return;
  const auto second = static_cast<std::uint32_t>(when.time_since_epoch() / std::chrono::seconds(1));
  store.diagnostics->latency[static_cast<std::size_t>(event)].add({second, millis});
}

LatencyProbe::LatencyProbe(Store& store, LatencyEvent event, PreciseInstant when)
    : store_(store), event_(event), when_(when), on_(store.settings.latency_threshold > 0) {
  if (on_) start_ = store.host.steady_time();
}

LatencyProbe::~LatencyProbe() {
  if (on_) note_latency(store_, event_, store_.host.steady_time() - start_, when_);
}

}  // namespace mayfly::store
