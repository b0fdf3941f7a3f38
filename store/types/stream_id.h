#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace mayfly::store {

/// Names a stream entry, as in "1799064446713-0".
struct StreamId {
  std::uint64_t millis = 0;
  std::uint64_t sequence = 0;

  auto operator<=>(const StreamId&) const = default;  // NOLINT(modernize-use-nullptr)

  /// Nothing lies beyond the least and the greatest ID.
  std::optional<StreamId> next() const {
    if (sequence < UINT64_MAX) return StreamId{millis, sequence + 1};
    if (millis < UINT64_MAX) return StreamId{millis + 1, 0};
    return std::nullopt;
  }
  std::optional<StreamId> previous() const {
    if (sequence > 0) return StreamId{millis, sequence - 1};
    if (millis > 0) return StreamId{millis - 1, UINT64_MAX};
    return std::nullopt;
  }
};

inline constexpr StreamId least_id{};
inline constexpr StreamId greatest_id{UINT64_MAX, UINT64_MAX};

}  // namespace mayfly::store
