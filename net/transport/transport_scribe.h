#pragma once

#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/stream.hpp>
#include <caf/io/scribe.hpp>

#include "net/transport/transport.h"

namespace mayfly::net {

/// A connection of CAF's brokers whose bytes go through a Transport. It owns the socket, and lives
/// on CAF's I/O thread.
class TransportScribe : public caf::io::scribe {
 public:
  TransportScribe(caf::actor_system& system, int socket, Transport transport);

  void configure_read(caf::io::receive_policy::config config) override;
  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  void flush() override;
  void graceful_shutdown() override;
  std::string addr() const override;
  std::uint16_t port() const override;
  void add_to_loop() override;
  void remove_from_loop() override { stream_.passivate(); }

 protected:
  caf::io::network::default_multiplexer& loop() { return stream_.backend(); }
  const Transport& transport() const { return transport_; }
  /// Takes in what the transport has read ahead, of which the loop would not hear.
  void catch_up_soon();

 private:
  /// Is its own policy, in CAF's terms.
  class Stream final : public caf::io::network::stream {
   public:
    using Outcome = caf::io::network::rw_state;

    Stream(caf::actor_system& system, int socket, TransportScribe& owner);

    void handle_event(caf::io::network::operation operation) override;
    Outcome read_some(std::size_t& size, int, void* room, std::size_t length);
    Outcome write_some(std::size_t& size, int, const void* bytes, std::size_t length);
    bool must_read_more(int, std::size_t) const { return may_hold_more_; }

   private:
    TransportScribe& owner_;
    bool may_hold_more_ = false;
  };

  Transport transport_;
  Stream stream_;
  bool started_ = false;
};

}  // namespace mayfly::net
