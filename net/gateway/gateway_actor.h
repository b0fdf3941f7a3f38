#pragma once

#include <caf/actor.hpp>

#include "actors/core.h"

namespace mayfly::net {

/// The only actor whose address leaves the server. Owns the remote actors' sessions.
/// Receives: the requests of net/client/wire.h, and PeerNews.  Sends: their answers, Delivery and
/// Closed.
caf::actor spawn_gateway(caf::actor_system& system, actors::Core& core);

}  // namespace mayfly::net
