#pragma once

#include <mutex>

#include "tests/soak/feed_record.h"
#include "tests/soak/round.h"

namespace mayfly::test::soak {

/// Clients that write keys and fields which soon expire, and a group that consumes their feed.
/// A transaction lists each order in `placed`, so that list says which of them took effect.
class Orders {
 public:
  static void create_feed(Line& line);
  std::vector<Role> roles();
  /// Once the other clients have gone: waits for the last events, checks them and empties the feed.
  void audit(Line& line);

  std::size_t entries = 0;

 private:
  void place(Player& player);
  void consume(Player& player);

  std::atomic<std::uint64_t> next_order_ = 0;
  std::mutex mutex_;
  FeedRecord record_;
};

}  // namespace mayfly::test::soak
