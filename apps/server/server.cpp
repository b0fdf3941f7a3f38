#include "apps/server/server.h"

#include <spdlog/spdlog.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <future>

#include "actors/client.h"
#include "actors/engine.h"
#include "actors/keeper.h"
#include "apps/server/allocator.h"
#include "apps/server/log.h"
#include "apps/server/process.h"
#include "apps/server/service.h"
#include "net/entrances.h"
#include "net/gateway/gateway.h"
#include "net/http/service.h"
#include "store/store.h"

namespace mayfly::server {
namespace {

/// Clients must not take the descriptors that the log and snapshots need.
void fit_clients_to_descriptors(store::Settings& settings) {
  const std::size_t own_descriptors =
      32 + settings.threads * (settings.caf_port != 0 ? 7 : 4) +
      (settings.http_port != 0 ? net::http::Port::most_connections + 8 : 0);
  static const std::size_t limit = raise_descriptor_limit();
  if (settings.maxclients + own_descriptors <= limit) return;
  if (limit <= own_descriptors) {
    throw std::runtime_error(fmt::format("the limit of {} open files is too low", limit));
  }
  settings.maxclients = limit - own_descriptors;
  spdlog::warn("maxclients is lowered to {}, since only {} files may be open",
               settings.maxclients.load(), limit);
}

std::string cost_of_a_crash(const store::Settings& settings) {
  using enum store::Settings::SyncPolicy;
  if (!settings.writes_files())
    return "Nothing is written to disk: a crash or a stop loses every change";
  const std::string_view cost =
      !settings.appendonly             ? "a crash loses the changes since the last snapshot"
      : settings.sync_policy == always ? "a crash or power cut loses nothing that was acknowledged"
      : settings.sync_policy == everysec
          ? "a power cut loses about a second of changes, a crash none"
          : "a power cut loses what the system had not yet written";
  return fmt::format("Data is kept in {}: {}", settings.dir, cost);
}

/// Wires the store, the engine and the ways in together.
class Server final : public store::Host {
 public:
  Server(store::Settings& settings, caf::actor_system& system)
      : settings_(settings),
        gateway_nodes_(settings.caf_port != 0 ? settings.threads : 0),
        store_(settings.threads, settings, *this),
        engine_(system, store_, clock_),
        folder_(store::open_folder(settings.dir, settings.writes_files())),
        keeper_(system, engine_, folder_.get()) {
    if (settings.caf_port != 0) gateway_.emplace(gateway_nodes_, engine_);
    entrances_.emplace(engine_, gateway_ ? gateway_->door() : nullptr);
    if (settings.http_port != 0)
      http_.emplace(engine_, entrances_->addresses(), entrances_->tls_port_context());
  }

  void run(Service& service) {
    constexpr std::chrono::milliseconds unannounced_load(300);
    service.write_pid();
    spdlog::info("{}", cost_of_a_crash(settings_));
    if (const std::size_t limit = settings_.memory_limit()) {
      spdlog::info("Data may take {} MiB of memory, with the policy {}", limit >> 20,
                   settings_.eviction.policy().name);
    }
    keeper_.load(unannounced_load, [this, &service](std::optional<std::string> failure) {
      failure_ = std::move(failure);
      if (failure_) return shut_down();
      spdlog::info("Mayfly {} is ready on {}, with {} threads", MAYFLY_VERSION,
                   entrances_->description(), settings_.threads);
      service.ready();
    });
    if (failure_) throw std::runtime_error(*failure_);
    keeper_.start();
    engine_.start();
    if (http_) http_->start();
    if (gateway_) {
      spdlog::info("CAF actors may connect on port {}, {}", settings_.caf_port,
                   entrances_->gateway_has_tls() ? "over TLS" : "in plain text");
    }
    await_stop_signal();
    spdlog::info("Shutting down");
    service.stopping();
    store_.script.stopping = true;
    if (http_) http_->stop();
    engine_.core(store::CoreId{}).post([this] { entrances_->close(); });
    engine_.drain();
    std::promise<bool> saved;
    keeper_.save_for_exit([&saved](bool succeeded) { saved.set_value(succeeded); });
    const bool all_saved = saved.get_future().get();
    engine_.stop();
    if (!keeper_.close() || !all_saved) failure_ = "the latest changes could not be saved";
    if (failure_) throw std::runtime_error(*failure_);
  }

  store::ProcessFacts facts() const override {
    store::ProcessFacts facts = process_facts();
    facts.uptime = std::chrono::floor<std::chrono::seconds>(clock_.steady() - started_);
    facts.clients = engine_.client_count;
    return facts;
  }
  void settings_changed() override {
    apply_log_level(settings_.loglevel);
    fit_clients_to_descriptors(settings_);
    keeper_.review();
    for (std::size_t id = 0; id < engine_.core_count(); ++id) {
      actors::Client::review_all(engine_.core(static_cast<store::CoreId>(id)));
    }
  }
  void snapshot_wanted() override { keeper_.review(); }
  void shut_down() override { raise_stop_signal(); }
  actors::SteadyTime steady_time() const override { return clock_.steady(); }
  void serve_while_busy(store::CoreId core) override { engine_.serve_while_busy(core); }
  std::size_t trim_heap(std::size_t ceiling) override { return allocator::trim(ceiling); }
  void* repack(void* block, std::size_t size) override { return allocator::repack(block, size); }

 private:
  store::Settings& settings_;
  std::vector<net::GatewayNode> gateway_nodes_;
  actors::Clock clock_;
  actors::SteadyTime started_ = clock_.steady();
  store::Store store_;
  actors::Engine engine_;
  /// Before the keeper, whose end dismisses the actors.
  std::optional<net::http::Service> http_;
  std::unique_ptr<store::Folder> folder_;
  actors::Keeper keeper_;
  std::optional<std::string> failure_;
  /// Outlasts the gateway, whose thread may still be welcoming a peer with its TLS context.
  std::optional<net::Entrances> entrances_;
  std::optional<net::Gateway> gateway_;
};

}  // namespace

void serve(store::Settings& settings) {
  Service service(settings);
  hold_stop_signals();
  if (settings.threads == 0) settings.threads = usable_cores();
  settings.machine_memory = usable_memory();
  fit_clients_to_descriptors(settings);

  caf::actor_system_config config;
  actors::configure(config);
  caf::actor_system system(config);
  Server(settings, system).run(service);
}

}  // namespace mayfly::server
