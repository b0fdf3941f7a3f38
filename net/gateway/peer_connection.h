#pragma once

#include <caf/io/basp_broker.hpp>

#include "net/gateway/peer.h"
#include "net/gateway/screen.h"
#include "net/transport/transport_scribe.h"
#include "resp/buffer.h"

namespace mayfly::net {

/// A socket between a peer and CAF's broker, on CAF's I/O thread. It gathers frames as their bytes
/// arrive, hands on those that pass the screen, and stops reading while either direction is behind.
/// All that Mayfly knows of how CAF's broker works is in this class.
class PeerConnection final : public TransportScribe {
 public:
  PeerConnection(caf::io::basp_broker& broker, caf::actor gateway, const store::Settings& settings,
                 std::shared_ptr<Peer> peer, const TlsContext* tls);

  /// Greets the peer with the actor that the broker has published at `port`.
  void open(std::uint16_t port);
  /// Closes at once, whatever is unsent.
  void cut_off();
  /// Does so if `login-timeout` has passed without a handshake, or without a login.
  void cut_off_if_late();
  bool has_unsent() const { return unsent_ > 0; }

 private:
  bool consume(caf::execution_unit*, const void* bytes, std::size_t size) override;
  void data_transferred(caf::execution_unit*, std::size_t, std::size_t remaining) override;
  void flush() override;
  /// The broker would have room made for whatever a header claims.
  void configure_read(caf::io::receive_policy::config) override {}
  std::vector<char>& rd_buf() override { return piece_; }
  void detach_from(caf::io::abstract_broker* broker) override;

  bool is_stranger() const;
  bool take_frame();
  void shake_hands(const Screen::Header& header, std::vector<char>& payload);
  void hand_on(Screen::Header header, std::vector<char>& payload);
  void tell(PeerNews::Kind kind, std::size_t mark = 0);
  bool backed_up();
  void carry_on();
  std::function<void(std::size_t)> from_afar(void (*act)(PeerConnection&, std::size_t));

  caf::io::basp_broker& broker_;
  caf::io::network::default_multiplexer& loop_;
  caf::actor gateway_;
  const store::Settings& settings_;
  std::chrono::steady_clock::time_point connected_ = std::chrono::steady_clock::now();
  std::shared_ptr<Peer> peer_;
  Screen screen_;
  resp::Buffer input_;
  /// The header or payload that the broker is reading.
  std::vector<char> piece_;
  Window input_window_;
  std::size_t output_marks_ = 0;
  std::size_t unsent_ = 0;
  bool arrived_ = false;
  bool paused_ = false;
};

/// Null if that connection is gone. Call on CAF's I/O thread.
PeerConnection* find_connection(caf::io::basp_broker& broker, caf::io::connection_handle handle);

}  // namespace mayfly::net
