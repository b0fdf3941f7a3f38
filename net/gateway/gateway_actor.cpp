#include "net/gateway/gateway_actor.h"

#include <fmt/core.h>

#include <unordered_map>

#include "actors/engine.h"
#include "actors/pinned_actor.h"
#include "mayfly/error.h"
#include "net/gateway/remote_session.h"
#include "store/store.h"

namespace mayfly::net {
namespace {

using client::Errc;

caf::error no_session() {
  return make_error(Errc::unreachable, "the server has no session for this actor");
}

class GatewayActor final : public actors::PinnedActor {
 public:
  GatewayActor(caf::actor_config& config, actors::Core& core)
      : PinnedActor(config, core.loop()), core_(core) {}

  caf::behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { end_session(down.source); });
    set_default_handler([](caf::scheduled_actor*, caf::message_view&) -> caf::result<caf::message> {
      return make_error(Errc::incompatible, "the gateway takes only Mayfly's own requests");
    });
    return {
        [this](const PeerNews& news) { note(news); },
        [this](wire::Hello hello) { return greet(hello); },
        [this](wire::Ping ping) -> caf::result<wire::Ping> {
          if (senders_session() == nullptr) return no_session();
          return ping;
        },
        forwarder<wire::Commands>(),
        forwarder<wire::WatchKeys>(),
        forwarder<wire::WatchChannels>(),
        forwarder<wire::Unwatch>(),
        [this](wire::Credit credit) {
          if (const auto session = senders_session()) session->grant(credit);
        },
    };
  }

 private:
  /// The core owns the sessions, and frees one soon after it closes.
  struct Node {
    std::shared_ptr<Peer> peer;
    std::unordered_map<caf::actor_id, std::weak_ptr<RemoteSession>> sessions;
  };

  static std::shared_ptr<RemoteSession> if_open(const std::weak_ptr<RemoteSession>& weak) {
    auto session = weak.lock();
    return session == nullptr || session->closed() ? nullptr : session;
  }

  template <class Message>
  std::function<void(Message&)> forwarder() {
    return [this](Message& message) {
      // In this order, since a promise takes the sender with it.
      const auto session = senders_session();
      caf::response_promise promise = make_response_promise();
      if (session != nullptr) return session->handle(message, std::move(promise));
      promise.deliver(no_session());
    };
  }

  std::shared_ptr<RemoteSession> senders_session() {
    const auto& sessions = nodes_.at(current_sender()->node()).sessions;
    const auto found = sessions.find(current_sender()->id());
    return found == sessions.end() ? nullptr : if_open(found->second);
  }

  caf::result<wire::Hello> greet(wire::Hello hello) {
    if (hello.version != wire::version) {
      return make_error(Errc::incompatible,
                        fmt::format("the server speaks message version {}, and the client {}",
                                    wire::version, hello.version));
    }
    const caf::strong_actor_ptr& sender = current_sender();
    end_session(sender->address());
    demonitor(sender->address());
    auto seat = actors::take_seat(core_);
    if (!seat) return make_error(Errc::refused, "ERR max number of clients reached");
    Node& node = nodes_.at(sender->node());
    const auto session =
        std::make_shared<RemoteSession>(core_, std::move(*seat), ctrl(), sender, node.peer);
    node.sessions[sender->id()] = session;
    monitor(sender);
    core_.adopt(session);
    return hello;
  }

  void end_session(const caf::actor_addr& remote) {
    const auto node = nodes_.find(remote.node());
    if (node == nodes_.end()) return;
    const auto entry = node->second.sessions.extract(remote.id());
    if (const auto session = entry.empty() ? nullptr : if_open(entry.mapped())) session->abandon();
  }

  void note(const PeerNews& news) {
    switch (news.kind) {
      case PeerNews::Kind::arrived: nodes_[news.node].peer = news.peer; break;
      case PeerNews::Kind::input_marked: news.peer->confirm_input(news.mark); break;
      case PeerNews::Kind::output_confirmed:
        news.peer->output.confirm(news.mark);
        for_each_session(news.node, &RemoteSession::resume);
        break;
      case PeerNews::Kind::left:
        for_each_session(news.node, &RemoteSession::abandon);
        nodes_.erase(news.node);
        break;
    }
  }

  void for_each_session(const caf::node_id& node, void (RemoteSession::*act)()) {
    for (const auto& [id, weak] : nodes_.at(node).sessions) {
      if (const auto session = if_open(weak)) (*session.*act)();
    }
  }

  actors::Core& core_;
  std::unordered_map<caf::node_id, Node> nodes_;
};

}  // namespace

caf::actor spawn_gateway(caf::actor_system& system, actors::Core& core) {
  return system.spawn<GatewayActor>(core);
}

}  // namespace mayfly::net
