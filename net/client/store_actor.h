#pragma once

#include "mayfly/client.h"

namespace mayfly::client {

/// The actor behind a Store handle. Owns one session and its subscriptions, and ends on an exit
/// message. Receives: the calls of Store, and AwaitSession.  Sends: Event, Message, Missed, Ended.
caf::actor spawn_store_actor(caf::actor_system& system, Options options);

}  // namespace mayfly::client
