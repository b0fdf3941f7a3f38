#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "store/basics.h"

namespace mayfly::store {

class Store;

enum class LatencyEvent : std::uint8_t {
  command,
  fast_command,
  expire_cycle,
  eviction_cycle,
  fsync_always,
  fsync_everysec,
};

inline constexpr std::array<std::string_view, 6> latency_event_names{
    "command",        "fast-command",     "expire-cycle",
    "eviction-cycle", "aof-fsync-always", "aof-fsync-everysec"};

/// The recent times that one kind of event was slow. Any thread may use it.
class Spikes {
 public:
  struct alignas(8) Spike {
    /// Unix time.
    std::uint32_t second;
    /// The worst of that second.
    std::uint32_t millis;
  };

  void add(Spike spike);
  /// The oldest first.
  std::vector<Spike> recent() const;
  /// Returns false if there were none.
  bool reset();

  std::uint32_t worst_millis() const { return worst_millis_; }
  std::uint64_t total_millis() const { return total_millis_; }
  std::uint64_t count() const { return count_; }

 private:
  static constexpr std::size_t kept = 160;

  std::array<std::atomic<Spike>, kept> ring_{};
  /// How many places were ever taken in the ring.
  std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<std::uint32_t> worst_millis_ = 0;
  std::atomic<std::uint64_t> total_millis_ = 0;
  std::atomic<std::uint64_t> count_ = 0;
};

/// By LatencyEvent.
using LatencyHistory = std::array<Spikes, latency_event_names.size()>;

/// Keeps it if it reaches `latency-monitor-threshold`. Any thread may call it.
void note_latency(Store& store, LatencyEvent event, std::chrono::nanoseconds took,
                  PreciseInstant when);

/// Notes its own lifetime as an event. Reads no clock while the latency monitor is off.
class LatencyProbe {
 public:
  LatencyProbe(Store& store, LatencyEvent event, PreciseInstant when);
  LatencyProbe(const LatencyProbe&) = delete;
  LatencyProbe& operator=(const LatencyProbe&) = delete;
  ~LatencyProbe();

 private:
  Store& store_;
  LatencyEvent event_;
  PreciseInstant when_;
  bool on_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace mayfly::store
