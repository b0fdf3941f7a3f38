#pragma once

#include <atomic>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/node_id.hpp>
#include <functional>
#include <memory>
#include <string>

#include "net/gateway/window.h"

namespace mayfly::net {

/// Another process's connection, as the gateway actor sees it.
struct Peer {
  std::string remote_address;
  std::string local_address;
  int descriptor = -1;
  /// One of its sessions has logged in, or needed no password. Until then its limits are small.
  std::atomic<bool> trusted = false;
  Window output;
  /// These two reach the connection's own thread, and do nothing once it is gone.
  std::function<void(std::size_t)> mark_output;
  std::function<void(std::size_t)> confirm_input;
};

/// What a connection tells the gateway actor, in order with the peer's own messages.
struct PeerNews {
  enum class Kind : std::uint8_t { arrived, input_marked, output_confirmed, left };

  Kind kind;
  caf::node_id node;
  std::shared_ptr<Peer> peer;
  std::size_t mark = 0;
};

}  // namespace mayfly::net

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::net::PeerNews)
