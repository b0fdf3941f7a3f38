#pragma once

#include <asio/basic_socket_acceptor.hpp>
#include <functional>

#include "actors/engine.h"
#include "net/arrival.h"

namespace mayfly::net {

/// Accepts connections on the first core, and deals them out to all cores in turn.
class Listener {
 public:
  using Endpoint = Socket::endpoint_type;
  /// Is called on the core that a connection was dealt to.
  using Welcome = std::function<void(actors::Core&, Arrival)>;

  /// Takes the address, but refuses connections until `open`. `tls` is null for plain text.
  /// Call before the engine starts. Throws std::system_error.
  Listener(actors::Engine& engine, const Endpoint& endpoint, const TlsContext* tls,
           Welcome welcome);

  /// Call before the engine starts. Throws std::system_error.
  void open();
  /// Call on the first core.
  void close();

 private:
  void accept();

  actors::Engine& engine_;
  const TlsContext* tls_;
  Welcome welcome_;
  actors::Core& home_;
  Socket::protocol_type protocol_;
  asio::basic_socket_acceptor<Socket::protocol_type> acceptor_;
  actors::Alarm pause_;
  std::size_t dealt_ = 0;
};

}  // namespace mayfly::net
