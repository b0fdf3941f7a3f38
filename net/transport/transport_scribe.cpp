#include "net/transport/transport_scribe.h"

#include <caf/io/middleman.hpp>

namespace mayfly::net {

namespace network = caf::io::network;

TransportScribe::TransportScribe(caf::actor_system& system, int socket, Transport transport)
    : scribe(caf::io::connection_handle::from_int(socket)),
      transport_(std::move(transport)),
      stream_(system, socket, *this) {}

void TransportScribe::configure_read(caf::io::receive_policy::config config) {
  stream_.configure_read(config);
  if (std::exchange(started_, true)) return;
  stream_.start(this);
  // The first bytes may have come in with the end of the handshake.
  catch_up_soon();
}

void TransportScribe::flush() {
  // Until then the loop would offer to write again and again.
  if (transport_.established()) stream_.flush(this);
}

void TransportScribe::graceful_shutdown() {
  stream_.graceful_shutdown();
  detach(&loop(), false);
}

std::string TransportScribe::addr() const {
  const auto address = network::remote_addr_of_fd(stream_.fd());
  return address ? *address : std::string();
}

std::uint16_t TransportScribe::port() const {
  const auto port = network::remote_port_of_fd(stream_.fd());
  return port ? *port : 0;
}

void TransportScribe::add_to_loop() {
  stream_.activate(this);
  // That did nothing if the loop has yet to act on a pause, which this takes back.
  loop().add(network::operation::read, stream_.fd(), &stream_);
}

void TransportScribe::catch_up_soon() {
  loop().post([self = caf::intrusive_ptr<TransportScribe>(this)] {
    // A stream that has paused again may have let go of its reader.
    if (!self->detached() && (self->stream_.eventbf() & network::input_mask) != 0) {
      self->stream_.handle_event(network::operation::read);
    }
  });
}

TransportScribe::Stream::Stream(caf::actor_system& system, int socket, TransportScribe& owner)
    : stream(static_cast<network::default_multiplexer&>(system.middleman().backend()), socket),
      owner_(owner) {}

void TransportScribe::Stream::handle_event(network::operation operation) {
  const caf::io::scribe_ptr alive(&owner_);
  const bool was_established = owner_.transport_.established();
  handle_event_impl(operation, *this);
  if (owner_.detached()) return;
  if (!was_established) owner_.flush();
  if (owner_.transport_.wants_room()) force_empty_write(&owner_);
}

auto TransportScribe::Stream::read_some(std::size_t& size, int, void* room, std::size_t length)
    -> Outcome {
  size = owner_.transport_.read({static_cast<char*>(room), length});
  const bool ended = owner_.transport_.state() != Transport::State::open;
  may_hold_more_ = size == length || ended;
  return ended && size == 0 ? Outcome::failure : Outcome::success;
}

auto TransportScribe::Stream::write_some(std::size_t& size, int, const void* bytes,
                                         std::size_t length) -> Outcome {
  size = owner_.transport_.write({static_cast<const char*>(bytes), length});
  return owner_.transport_.state() == Transport::State::failed ? Outcome::failure
                                                               : Outcome::success;
}

}  // namespace mayfly::net
