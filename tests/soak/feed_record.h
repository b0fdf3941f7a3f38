#pragma once

#include <map>

#include "tests/support/rig.h"

namespace mayfly::test::soak {

/// What clients saw of a feed and of one of its groups. An event is a line such as "set key value".
struct FeedRecord {
  /// Throws a Fault unless the feed has each event once, and the group was given each entry once.
  void check() const;

  /// The events of writes that were acknowledged.
  Words promised;
  /// The events of writes that the store turned out to hold.
  Words happened;
  /// The feed's events by ID.
  std::map<std::string, std::string> entries;

  /// The IDs and events that the group's consumers got as new.
  std::vector<std::pair<std::string, std::string>> delivered;
  Words acknowledged_ids;
  /// At the end. Those that a consumer never got, as its connection was lost, are here too.
  Words pending_ids;
};

}  // namespace mayfly::test::soak
