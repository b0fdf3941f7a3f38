#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <memory>
#include <span>
#include <vector>

#include "net/listener.h"

namespace mayfly::net {

/// An actor system that can talk to other processes. CAF reads and writes all of a system's sockets
/// on one thread, so each core has a system of its own.
struct GatewayNode {
  GatewayNode();

  caf::actor_system_config config;
  caf::actor_system system;
};

/// The way in for CAF actors in other processes: publishes a core's gateway actor to each
/// connection that listeners deal to that core.
class Gateway {
 public:
  /// Call before the engine starts. `nodes` has one for each core, and must outlive the engine.
  Gateway(std::span<GatewayNode> nodes, actors::Engine& engine);
  /// The engine must have stopped. Gives peers up to a second to take their last replies.
  ~Gateway();

  Listener::Welcome door();

 private:
  class Port;
  std::vector<std::unique_ptr<Port>> ports_;
};

}  // namespace mayfly::net
