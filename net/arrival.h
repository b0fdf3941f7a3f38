#pragma once

#include <asio/generic/stream_protocol.hpp>
#include <chrono>
#include <string>

#include "net/transport/tls_context.h"

namespace mayfly::net {

/// TCP or Unix.
using Socket = asio::generic::stream_protocol::socket;

/// A connection that was just accepted.
struct Arrival {
  Arrival(Socket accepted, const TlsContext* context);

  /// Has TCP ask a peer that is silent for `idle` three times whether it is there, `apart` from
  /// each other, and then give it up.
  void keep_alive(std::chrono::seconds idle, std::chrono::seconds apart);

  Socket socket;
  /// Null for plain text.
  const TlsContext* tls;
  /// As in "127.0.0.1:6379", "[::1]:6379" or "/run/mayfly.sock:0".
  std::string local_address;
  std::string remote_address;
};

/// Closes a socket whose output has been shut down, so that what was written still arrives. A plain
/// close with input unread would reset the connection, and could take an error message with it.
void close_gently(Socket socket);

}  // namespace mayfly::net
