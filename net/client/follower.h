#pragma once

#include "mayfly/client.h"

namespace mayfly::client {

/// Reads one feed for one subscriber. It has two sessions of its own, since the one that reads is
/// mostly blocked. Answers `started` once the feed and its group are known to be there.
/// Receives: Unsubscribe.  Sends: FeedEntry, Missed and Ended to the subscriber.
caf::actor spawn_follower(caf::actor_system& system, Options options, Subscription subscription,
                          Follow follow, caf::response_promise started);

}  // namespace mayfly::client
