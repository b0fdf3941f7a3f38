#pragma once

#include <optional>
#include <string>

#include "store/basics.h"
#include "store/events.h"

namespace mayfly::store {

/// What FEED.CREATE was told.
struct FeedDefinition {
  bool operator==(const FeedDefinition&) const = default;

  std::string pattern = "*";
  EventSet events;
  bool with_values = false;
  std::optional<std::size_t> most_entries;
  bool keeps_acknowledged = false;
};

/// What makes a stream a feed. The stream and the registry share it.
struct Feed {
  /// Never changes, so any partition may read it.
  FeedDefinition definition;

  // The rest belongs to whoever holds the stream.

  Db db{};
  std::string key;
  std::uint64_t added = 0;
  std::uint64_t dropped = 0;
  /// An ended feed still gets the events from before its end, so `db` and `key` follow a renamed
  /// stream until the next delivery.
  bool ended = false;
};

}  // namespace mayfly::store
