#pragma once

#include <caf/io/middleman_actor.hpp>
#include <memory>

#include "mayfly/client.h"

namespace mayfly::client {

/// The actor that makes connections for these options: CAF's own, or one that speaks TLS.
/// Equal options share one, as they must share the connection: a node has only one to a server.
/// It lasts as long as a pointer to it.
std::shared_ptr<caf::io::middleman_actor> dialer_for(caf::actor_system& system,
                                                     const Options& options);

}  // namespace mayfly::client
