#include "net/gateway/screen.h"

#include <fmt/core.h>

#include <caf/actor_system.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>

#include "net/client/wire.h"

namespace mayfly::net {
namespace {

using Operation = caf::io::basp::message_type;

constexpr std::size_t longest_handshake = 256;
constexpr std::size_t most_senders = 16384;
constexpr std::size_t longest_before_login = std::size_t{64} << 10;
constexpr std::size_t most_senders_before_login = 1024;

}  // namespace

void Screen::check(const Header& header, bool stranger) const {
  if (!valid(header)) throw BadPeer("it does not speak CAF's protocol");
  const bool handshake = is_handshake(header);
  if (!node_ && header.operation != Operation::client_handshake) {
    throw BadPeer("it did not shake hands first");
  }
  if (handshake && header.payload_len > longest_handshake) {
    throw BadPeer(fmt::format("its handshake is longer than {} bytes", longest_handshake));
  }
  if (stranger &&
      (header.payload_len > longest_before_login || senders_.size() > most_senders_before_login)) {
    throw BadPeer("it sent too much before logging in");
  }
  if (const std::size_t limit = settings_.input_limit; header.payload_len > limit) {
    throw BadPeer(fmt::format("a message of {} bytes passes client-query-buffer-limit, {} bytes",
                              header.payload_len, limit));
  }
}

bool Screen::pass(Header& header, std::vector<char>& payload) {
  switch (header.operation) {
    case Operation::client_handshake:
      // CAF repeats it to choose among a node's connections, but here a node has only one.
      if (node_) return false;
      read_handshake(payload);
      return true;
    case Operation::direct_message: return pass_message(header, payload);
    case Operation::down_message:
      if (senders_.erase(header.source_actor) == 0) return false;
      // The original may name another node, and its reason may hold any message.
      rewrite(header, payload, node_, context_.system().node(), caf::error());
      return true;
    default: return false;
  }
}

void Screen::read_handshake(const std::vector<char>& payload) {
  caf::node_id node;
  if (caf::binary_deserializer(&context_, payload)(node) || !node ||
      node == context_.system().node()) {
    throw BadPeer("its handshake does not name a node");
  }
  node_ = node;
}

bool Screen::pass_message(Header& header, std::vector<char>& payload) {
  const caf::message_id id(header.operation_data);
  // An urgent message would overtake the others in the gateway's mailbox, even its peer's arrival.
  if (header.source_actor == caf::invalid_actor_id || !id.is_normal_message() || id.is_response() ||
      id.is_answered()) {
    return false;
  }
  if (header.flags != 0 || header.dest_actor != gateway_ || !is_mayfly_message(payload)) {
    if (!id.is_request()) return false;
    // The gateway answers an empty request with an error, so the sender is not left waiting.
    header.flags = 0;
    header.dest_actor = gateway_;
    rewrite(header, payload, std::vector<caf::strong_actor_ptr>(), caf::message());
  }
  senders_.insert(header.source_actor);
  if (senders_.size() > most_senders) {
    throw BadPeer(fmt::format("more than {} of its actors write to the gateway", most_senders));
  }
  return true;
}

/// A payload is a list of actors to forward the answer to, then the types' names, then the values.
bool Screen::is_mayfly_message(const std::vector<char>& payload) const {
  constexpr std::string_view first_type = "@<>+";
  constexpr std::size_t longest_start = 64;
  caf::binary_deserializer source(&context_, payload.data(),
                                  std::min(payload.size(), longest_start));
  std::uint8_t forwards = 0;
  std::uint16_t builtin_type = 0;
  std::string types;
  if (source(forwards) || forwards != 0 || source.begin_object(builtin_type, types) ||
      !types.starts_with(first_type)) {
    return false;
  }
  const std::string_view name = std::string_view(types).substr(first_type.size());
  return name.starts_with(wire::type_prefix) && !name.contains('+');
}

template <class... Parts>
void Screen::rewrite(Header& header, std::vector<char>& payload, Parts... parts) const {
  payload.clear();
  caf::binary_serializer(&context_, payload)(parts...);
  header.payload_len = static_cast<std::uint32_t>(payload.size());
}

}  // namespace mayfly::net
