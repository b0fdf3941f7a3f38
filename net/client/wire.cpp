#include "net/client/wire.h"

#include <caf/all.hpp>

namespace mayfly::wire {

void add_types(caf::actor_system_config& config) {
  const std::string prefix(type_prefix);
  config.add_message_type<Hello>(prefix + "Hello")
      .add_message_type<Ping>(prefix + "Ping")
      .add_message_type<Commands>(prefix + "Commands")
      .add_message_type<Replies>(prefix + "Replies")
      .add_message_type<WatchKeys>(prefix + "WatchKeys")
      .add_message_type<WatchChannels>(prefix + "WatchChannels")
      .add_message_type<Unwatch>(prefix + "Unwatch")
      .add_message_type<Credit>(prefix + "Credit")
      .add_message_type<Delivery>(prefix + "Delivery")
      .add_message_type<Closed>(prefix + "Closed");
}

}  // namespace mayfly::wire
