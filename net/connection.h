#pragma once

#include "actors/client.h"
#include "net/arrival.h"
#include "net/transport/transport.h"
#include "resp/request_parser.h"

namespace mayfly::net {

/// A RESP client on a TCP or Unix socket, in plain or TLS. Requests are parsed where they were
/// read, and a batch's replies leave in one write.
class Connection final : public actors::Client {
 public:
  Connection(actors::Core& core, actors::Seat seat, Arrival arrival);

 private:
  void receive(bool stalled) override;
  void offer(store::Batch& batch, std::size_t quota) override;
  void release() override;
  bool has_input() const override { return has_requests_ || (readable_ && !input_ended()); }
  void transmit() override;
  void disconnect(bool gracefully) override;
  void describe_transport(store::ClientFacts& facts) const override;
  bool established() const override { return transport_.established(); }
  bool may_time_out() const override { return true; }

  std::size_t rest_of_large_request() const;
  void await_input();
  void give_up();

  Arrival link_;
  Transport transport_;
  resp::RequestParser parser_;
  resp::Buffer input_;
  /// The start of the input that a batch refers to.
  std::size_t offered_bytes_ = 0;
  bool readable_ = true;
  /// The input may hold whole requests that have not been offered.
  bool has_requests_ = false;
  bool awaiting_room_ = false;
};

/// Serves a new connection as a RESP client, unless there are too many.
void welcome_resp(actors::Core& core, Arrival arrival);

}  // namespace mayfly::net
