#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace mayfly::store {

/// The settings that say which keys go at the memory limit.
struct Eviction {
  enum class Among : std::uint8_t { no_keys, timed_keys, all_keys };
  enum class By : std::uint8_t { recency, frequency, chance, deadline };
  struct Policy {
    std::string_view name;
    Among among;
    By by;
  };

  static constexpr Policy policies[] = {
      {"volatile-lru", Among::timed_keys, By::recency},
      {"volatile-lfu", Among::timed_keys, By::frequency},
      {"volatile-random", Among::timed_keys, By::chance},
      {"volatile-ttl", Among::timed_keys, By::deadline},
      {"allkeys-lru", Among::all_keys, By::recency},
      {"allkeys-lfu", Among::all_keys, By::frequency},
      {"allkeys-random", Among::all_keys, By::chance},
      {"noeviction", Among::no_keys, By::chance},
  };

  const Policy& policy() const { return policies[chosen]; }

  /// A place in `policies`.
  std::atomic<std::size_t> chosen = 0;
  std::size_t samples = 0;
  std::size_t log_factor = 0;
  std::size_t decay_minutes = 0;
};

}  // namespace mayfly::store
