#include "net/gateway/gateway.h"

#include <spdlog/spdlog.h>

#include <caf/io/middleman.hpp>
#include <caf/send.hpp>
#include <future>

#include "net/client/wire.h"
#include "net/gateway/gateway_actor.h"
#include "net/gateway/peer_connection.h"
#include "store/store.h"

namespace mayfly::net {
namespace {

using caf::io::basp_broker;
/// Of all cores. A peer may outlive the gateway.
using PeerCount = std::shared_ptr<std::atomic<std::size_t>>;
using namespace std::chrono_literals;

caf::actor_system_config& with_io(caf::actor_system_config& config) {
  actors::configure(config);
  config.load<caf::io::middleman>();
  // Frames are read on the I/O thread itself, which is faster and keeps PeerNews in order.
  config.set("middleman.workers", 0);
  wire::add_types(config);
  return config;
}

}  // namespace

GatewayNode::GatewayNode() : system(with_io(config)) {}

class Gateway::Port {
 public:
  Port(caf::actor_system& system, actors::Core& core, PeerCount peer_count)
      : settings_(core.store().settings),
        peer_count_(std::move(peer_count)),
        loop_(system.middleman().backend()),
        actor_(spawn_gateway(system, core)),
        broker_(*caf::actor_cast<basp_broker*>(
            system.middleman().named_broker<basp_broker>(caf::atom("BASP")))),
        inspection_(core.loop(), [this] { inspect(); }) {
    inspection_.set(1s);
    system.registry().put(actor_.id(), actor_);
    on_io_thread([this] {
      broker_.instance.add_published_actor(settings_.caf_port,
                                           caf::actor_cast<caf::strong_actor_ptr>(actor_), {});
    });
  }

  void await_sending(actors::SteadyTime give_up) {
    while (on_io_thread([this] { return has_unsent(); }) &&
           std::chrono::steady_clock::now() < give_up) {
      std::this_thread::sleep_for(1ms);
    }
  }

  ~Port() {
    on_io_thread([this] {
      for (const auto& handle : broker_.connections()) find_connection(broker_, handle)->cut_off();
      broker_.instance.remove_published_actor(settings_.caf_port);
    });
    caf::anon_send_exit(actor_, caf::exit_reason::kill);
  }

  void welcome(Arrival arrival) {
    // Finds a peer whose machine has vanished in about 25 s. Until then its node could not connect
    // again.
    arrival.keep_alive(10s, 5s);
    const bool fits = ++*peer_count_ <= settings_.maxclients;
    const std::shared_ptr<Peer> peer(new Peer, [count = peer_count_](const Peer* gone) {
      delete gone;
      --*count;
    });
    peer->remote_address = arrival.remote_address;
    peer->local_address = arrival.local_address;
    peer->descriptor = arrival.socket.release();
    loop_.post([this, fits, peer, tls = arrival.tls] {
      const auto connection =
          caf::make_counted<PeerConnection>(broker_, actor_, settings_, peer, tls);
      if (fits) return connection->open(settings_.caf_port);
      spdlog::debug("Refused the CAF peer {}: maxclients is reached", peer->remote_address);
    });
  }

 private:
  template <class Task>
  std::invoke_result_t<Task> on_io_thread(Task task) {
    const auto job = std::make_shared<std::packaged_task<std::invoke_result_t<Task>()>>(task);
    auto result = job->get_future();
    loop_.post([job] { (*job)(); });
    return result.get();
  }

  void inspect() {
    inspection_.set(1s);
    loop_.post([this] {
      for (const auto& handle : broker_.connections()) {
        find_connection(broker_, handle)->cut_off_if_late();
      }
    });
  }

  bool has_unsent() {
    const auto handles = broker_.connections();
    return std::ranges::any_of(
        handles, [this](auto handle) { return find_connection(broker_, handle)->has_unsent(); });
  }

  const store::Settings& settings_;
  PeerCount peer_count_;
  caf::io::network::multiplexer& loop_;
  caf::actor actor_;
  basp_broker& broker_;
  actors::Alarm inspection_;
};

Gateway::Gateway(std::span<GatewayNode> nodes, actors::Engine& engine) {
  const auto peer_count = std::make_shared<PeerCount::element_type>(0);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    actors::Core& core = engine.core(static_cast<store::CoreId>(i));
    ports_.push_back(std::make_unique<Port>(nodes[i].system, core, peer_count));
  }
}

Gateway::~Gateway() {
  const auto give_up = std::chrono::steady_clock::now() + 1s;
  for (const auto& port : ports_) port->await_sending(give_up);
}

Listener::Welcome Gateway::door() {
  return [this](actors::Core& core, Arrival arrival) {
    ports_[number(core.id())]->welcome(std::move(arrival));
  };
}

}  // namespace mayfly::net
