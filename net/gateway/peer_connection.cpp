#include "net/gateway/peer_connection.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/send.hpp>

namespace mayfly::net {
namespace {

namespace basp = caf::io::basp;
using caf::io::network::operation;
using News = PeerNews::Kind;

constexpr std::size_t read_size = std::size_t{64} << 10;
constexpr std::size_t most_unsent = std::size_t{1} << 20;

}  // namespace

PeerConnection::PeerConnection(caf::io::basp_broker& broker, caf::actor gateway,
                               const store::Settings& settings, std::shared_ptr<Peer> peer,
                               const TlsContext* tls)
    : TransportScribe(broker.system(), peer->descriptor, Transport(peer->descriptor, tls)),
      broker_(broker),
      loop_(loop()),
      gateway_(std::move(gateway)),
      settings_(settings),
      peer_(std::move(peer)),
      screen_(loop_, gateway_.id(), settings) {
  peer_->mark_output =
      from_afar([](PeerConnection& self, std::size_t mark) { self.output_marks_ += mark; });
  peer_->confirm_input =
      from_afar([](PeerConnection& self, std::size_t mark) { self.input_window_.confirm(mark); });
}

std::function<void(std::size_t)> PeerConnection::from_afar(void (*act)(PeerConnection&,
                                                                       std::size_t)) {
  // Descriptors are reused, so the handle alone could find a later connection.
  return [act, &broker = broker_, handle = hdl(), peer = std::weak_ptr(peer_)](std::size_t mark) {
    broker.system().middleman().backend().post([act, &broker, handle, peer, mark] {
      PeerConnection* const self = find_connection(broker, handle);
      if (self == nullptr || self->peer_ != peer.lock()) return;
      act(*self, mark);
      self->carry_on();
    });
  };
}

void PeerConnection::open(std::uint16_t port) {
  broker_.add_scribe(this);
  ack_writes(true);
  broker_.instance.write_server_handshake(&loop_, wr_buf(), port);
  flush();
  TransportScribe::configure_read(caf::io::receive_policy::at_most(read_size));
}

void PeerConnection::cut_off() {
  const caf::io::scribe_ptr alive(this);
  // CAF keeps a socket until its last write ends, which this makes fail.
  ::shutdown(peer_->descriptor, SHUT_RDWR);
  io_failure(&loop_, operation::read);
}

void PeerConnection::cut_off_if_late() {
  const std::chrono::seconds allowed(settings_.login_seconds);
  if ((arrived_ && !is_stranger()) || std::chrono::steady_clock::now() < connected_ + allowed)
    return;
  spdlog::debug("Closing the CAF peer {}: it did not log in for {} s", peer_->remote_address,
                allowed.count());
  cut_off();
}

bool PeerConnection::is_stranger() const { return !peer_->trusted && settings_.password.is_set(); }

void PeerConnection::detach_from(caf::io::abstract_broker* broker) {
  if (transport().state() == Transport::State::failed) {
    spdlog::debug("Lost the CAF peer {}: {}", peer_->remote_address, transport().failure());
  }
  if (arrived_) tell(News::left);
  TransportScribe::detach_from(broker);
}

bool PeerConnection::consume(caf::execution_unit*, const void* bytes, std::size_t size) {
  if (detached()) return false;
  input_.append({static_cast<const char*>(bytes), size});
  try {
    while (!detached() && take_frame()) {
    }
  } catch (const BadPeer& fault) {
    spdlog::warn("Disconnecting the CAF peer {}: {}", peer_->remote_address, fault.what());
    cut_off();
  }
  if (input_.empty()) input_.reset(2 * read_size);
  paused_ = backed_up();
  return !detached() && !paused_;
}

bool PeerConnection::take_frame() {
  if (input_.size() < basp::header_size) return false;
  const char* const start = input_.view().data();
  Screen::Header header{};
  caf::binary_deserializer(&loop_, start, basp::header_size)(header);
  screen_.check(header, is_stranger());
  const std::size_t size = basp::header_size + header.payload_len;
  if (input_.size() < size) return false;

  std::vector<char> payload(start + basp::header_size, start + size);
  input_.consume(size);
  if (!screen_.pass(header, payload)) return true;
  arrived_ ? hand_on(header, payload) : shake_hands(header, payload);
  if (const std::size_t mark = input_window_.spend(size)) tell(News::input_marked, mark);
  return true;
}

void PeerConnection::shake_hands(const Screen::Header& header, std::vector<char>& payload) {
  // A node that is connected already learns so from the greeting, which must still reach it.
  if (broker_.instance.tbl().lookup_direct(screen_.node())) return graceful_shutdown();
  arrived_ = true;
  tell(News::arrived);
  // Unless it finds an entry, the broker spawns an actor that writes to the peer, and keeps it.
  broker_.spawn_servers[screen_.node()];
  hand_on(header, payload);
  broker_.spawn_servers.erase(screen_.node());
}

void PeerConnection::hand_on(Screen::Header header, std::vector<char>& payload) {
  piece_.clear();
  caf::binary_serializer(&loop_, piece_)(header);
  scribe::consume(&loop_, piece_.data(), piece_.size());
  if (payload.empty()) return;
  piece_.swap(payload);
  scribe::consume(&loop_, piece_.data(), piece_.size());
  piece_.swap(payload);
}

void PeerConnection::flush() {
  if (transport().established()) unsent_ = std::max(unsent_, wr_buf().size());
  TransportScribe::flush();
}

void PeerConnection::data_transferred(caf::execution_unit*, std::size_t, std::size_t remaining) {
  unsent_ = remaining;
  if (!detached()) carry_on();
}

bool PeerConnection::backed_up() { return input_window_.full() || unsent_ > most_unsent; }

void PeerConnection::carry_on() {
  if (output_marks_ > 0 && unsent_ <= most_unsent) {
    tell(News::output_confirmed, std::exchange(output_marks_, 0));
  }
  if (!paused_ || backed_up()) return;
  paused_ = false;
  add_to_loop();
  catch_up_soon();
}

void PeerConnection::tell(PeerNews::Kind kind, std::size_t mark) {
  caf::anon_send(gateway_, PeerNews{kind, screen_.node(), peer_, mark});
}

PeerConnection* find_connection(caf::io::basp_broker& broker, caf::io::connection_handle handle) {
  // CAF gives brokers alone a way to their sockets.
  struct Insider : caf::io::abstract_broker {
    static auto finder() { return &Insider::by_id<caf::io::connection_handle>; }
  };
  auto found = (broker.*Insider::finder())(handle);
  return found ? static_cast<PeerConnection*>(&*found) : nullptr;
}

}  // namespace mayfly::net
