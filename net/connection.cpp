#include "net/connection.h"

#include <spdlog/spdlog.h>

#include "store/run/admission.h"
#include "store/store.h"

namespace mayfly::net {
namespace {

constexpr std::size_t least_read = std::size_t{8} << 10;
constexpr std::size_t kept_input = std::size_t{128} << 10;

}  // namespace

void welcome_resp(actors::Core& core, Arrival arrival) {
  if (auto seat = actors::take_seat(core)) {
    return core.adopt(std::make_shared<Connection>(core, std::move(*seat), std::move(arrival)));
  }
  // A handshake is the very cost that the limit bounds, so a TLS client is closed without a word.
  if (arrival.tls != nullptr) return;
  Transport transport(arrival.socket.native_handle());
  transport.write("-ERR max number of clients reached\r\n");
  transport.end_output();
  close_gently(std::move(arrival.socket));
}

Connection::Connection(actors::Core& core, actors::Seat seat, Arrival arrival)
    : Client(core, std::move(seat), arrival.remote_address),
      link_(std::move(arrival)),
      transport_(link_.socket.native_handle(), link_.tls) {
  const std::chrono::seconds silence(core.store().settings.keepalive_seconds);
  if (silence.count() > 0) link_.keep_alive(silence, silence / 3);
  spdlog::debug("Accepted {}", label());
}

void Connection::receive(bool stalled) {
  // While there is work in hand, TCP holds the client back. A stalled one is read on, though: it
  // may be sending its whole pipeline before it reads, or it may have gone.
  if (!readable_ || (has_requests_ && !stalled)) return;
  // Reading stops at the limit, so that only input which cannot be served first goes past it.
  const std::size_t limit = core().store().settings.input_limit;
  std::span<char> room = input_.room(least_read + rest_of_large_request());
  room = room.first(std::min(room.size(), input_.size() < limit ? limit - input_.size() : 1));
  const bool shaking_hands = !established();
  const std::size_t size = transport_.read(room);
  input_.commit(size);
  received(size);
  has_requests_ |= size > 0;

  if (transport_.state() == Transport::State::failed) return give_up();
  if (transport_.wants_room()) flush_soon();
  if (shaking_hands) review_patience();
  if (closed()) return;
  if (input_.size() > limit) {
    counters().add(store::Count::input_limit_disconnections);
    spdlog::warn("Disconnecting {}: its unread input passed client-query-buffer-limit, {} bytes",
                 label(), limit);
    input_.reset(0);
    return quit_with("ERR request exceeds client-query-buffer-limit");
  }
  if (transport_.state() == Transport::State::input_ended) return end_input();
  if (size == 0) return await_input();
  // It stays readable, since a busy client has sent again by its next turn. Just reading then
  // spares the epoll_ctl that Asio makes for each wait, which is 4 to 10% of a request.
  if (size < room.size() && !stalled) return;
  // There is more: take it in larger reads.
  if (size == room.size()) input_.room(std::min(input_.size(), kept_input / 2));
  wake();
}

/// What has arrived of it. Taken in one read, it runs while it is still in the cache.
std::size_t Connection::rest_of_large_request() const {
  if (has_requests_ || input_.size() < least_read || !logged_in()) return 0;
  std::error_code ignored;
  return link_.socket.available(ignored);
}

void Connection::await_input() {
  readable_ = false;
  link_.socket.async_wait(Socket::wait_read, [this, alive = weak_from_this()](std::error_code) {
    if (alive.expired() || closed()) return;
    readable_ = true;
    wake();
  });
}

void Connection::offer(store::Batch& batch, std::size_t quota) {
  const std::span<char> input = input_.bytes();
  const resp::RequestLimits in_full(core().store().settings.longest_value);
  try {
    for (; quota > 0; --quota) {
      const std::size_t first_arg = batch.args.size();
      const std::size_t size =
          parser_.parse(input.subspan(offered_bytes_),
                        session().logged_in ? in_full : resp::limits_before_login, batch.args);
      if (size == 0) {
        has_requests_ = false;
        return;
      }
      offered_bytes_ += size;
      if (batch.args.size() > first_arg && !store::admit(batch, session(), first_arg)) break;
    }
    has_requests_ = offered_bytes_ < input.size();
  } catch (const resp::ProtocolError& error) {
    spdlog::debug("Closing {} after a protocol error", label());
    store::admit_error(batch, session(), fmt::format("ERR Protocol error: {}", error.what()));
    session().quitting = true;
  }
}

void Connection::release() {
  input_.consume(std::exchange(offered_bytes_, 0));
  if (input_.empty()) input_.reset(kept_input);
}

void Connection::transmit() {
  const auto has_output = [this] { return !output().empty() || transport_.wants_room(); };
  if (awaiting_room_ || !has_output()) return;
  sent(transport_.write(output()));
  if (transport_.state() == Transport::State::failed) return give_up();
  if (!has_output()) return;

  awaiting_room_ = true;
  link_.socket.async_wait(Socket::wait_write, [this, alive = weak_from_this()](std::error_code) {
    if (alive.expired() || closed()) return;
    awaiting_room_ = false;
    flush_soon();
  });
}

void Connection::give_up() {
  spdlog::debug("Lost {}: {}", label(), transport_.failure());
  close();
}

void Connection::disconnect(bool gracefully) {
  spdlog::debug("Closed {}", label());
  std::error_code ignored;
  if (!gracefully) return static_cast<void>(link_.socket.close(ignored));
  link_.socket.cancel(ignored);
  transport_.end_output();
  close_gently(std::move(link_.socket));
}

void Connection::describe_transport(store::ClientFacts& facts) const {
  facts.remote_address = link_.remote_address;
  facts.local_address = link_.local_address;
  facts.descriptor = const_cast<Socket&>(link_.socket).native_handle();
  facts.unread_bytes = input_.size() - offered_bytes_;
}

}  // namespace mayfly::net
