#pragma once

#include <string>

#include "connection.h"

namespace mayfly::bench {

/// A connection that subscribes, and then drops what it hears unparsed, so as to keep up.
class Subscriber {
 public:
  /// `command` is SUBSCRIBE or PSUBSCRIBE with its names.
  Subscriber(const Address& address, std::string command);

  const Connection& connection() const { return connection_; }

  /// Takes what has arrived.
  void hear();
  /// Sends a PING, whose reply comes after every message that has been published.
  void ask_for_end();
  void hear_to_end();

 private:
  Connection connection_;
};

}  // namespace mayfly::bench
