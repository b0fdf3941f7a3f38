#pragma once

#include <caf/actor_control_block.hpp>
#include <caf/response_promise.hpp>
#include <deque>

#include "actors/client.h"
#include "net/gateway/backlog.h"
#include "net/gateway/peer.h"
#include "resp/request_parser.h"

namespace mayfly::net {

/// A remote actor as a client. Its messages are admitted like a connection's requests, several to a
/// batch, and each is answered once all of its replies are in.
class RemoteSession final : public actors::Client {
 public:
  RemoteSession(actors::Core& core, actors::Seat seat, caf::strong_actor_ptr gateway,
                caf::strong_actor_ptr remote, std::shared_ptr<Peer> peer);

  void handle(wire::Commands& commands, caf::response_promise promise);
  void handle(wire::WatchKeys& watch, caf::response_promise promise);
  void handle(wire::WatchChannels& watch, caf::response_promise promise);
  void handle(wire::Unwatch& unwatch, caf::response_promise promise);
  void grant(wire::Credit credit);
  /// The peer's connection has room again.
  void resume() { flush_soon(); }
  /// Closes without a word, since the remote actor has ended or started afresh.
  void abandon();

 private:
  struct Job {
    std::size_t footprint() const;

    caf::response_promise promise;
    /// RESP requests.
    std::string packed;
    /// Those of `internal`. Without that, the error to answer with.
    std::vector<std::string> args;
    const store::Command* internal = nullptr;
    /// The subscription to drop if the reply is an error.
    std::optional<std::uint64_t> opens;
    std::size_t offered_bytes = 0;
    std::size_t replies_due = 0;
    std::string replies;
  };

  void receive(bool) override {}
  void offer(store::Batch& batch, std::size_t quota) override;
  void release() override {}
  bool has_input() const override { return offered_jobs_ < jobs_.size(); }
  void transmit() override;
  bool divert(std::string_view push) override;
  void disconnect(bool gracefully) override;
  void describe_transport(store::ClientFacts& facts) const override;

  void queue(Job job);
  void refuse(caf::response_promise promise, std::string error);
  void subscribe(std::uint64_t id, std::optional<std::string> channel_pattern, Job job);
  bool offer_command(store::Batch& batch, Job& job);
  void answer_jobs();
  void deliver_backlog();
  void send(caf::message message);
  void spend(std::size_t bytes);
  void expel(store::Count count, std::string cause);

  caf::strong_actor_ptr gateway_;
  caf::strong_actor_ptr remote_;
  std::shared_ptr<Peer> peer_;
  /// Not yet answered. The first `offered_jobs_` have been admitted in full.
  std::deque<Job> jobs_;
  std::size_t offered_jobs_ = 0;
  std::size_t queued_bytes_ = 0;
  resp::RequestParser parser_;
  Backlog backlog_;
  /// Has the reapers ease off while the backlog is long but moving.
  actors::OutputGuard pace_;
  std::string farewell_ = "the server closed the session";
};

}  // namespace mayfly::net
