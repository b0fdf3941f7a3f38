#include "tests/simulation/simulation.h"

#include <spdlog/spdlog.h>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <numeric>

#include "actors/keeper.h"

namespace mayfly::test {
namespace {

struct Config : caf::actor_system_config {
  Config() { actors::configure(*this); }
};

}  // namespace

class Simulation::Server final : public store::Host {
 public:
  Server(std::size_t cores, store::Settings& settings, const TestClock& clock)
      : store(cores, settings, *this), engine(system, store, clock) {}

  store::ProcessFacts facts() const override { return {.clients = engine.client_count}; }
  void settings_changed() override { snapshot_wanted(); }
  void snapshot_wanted() override {
    if (keeper) keeper->review();
  }
  void shut_down() override {
    for (std::size_t i = 0; i < engine.core_count(); ++i) {
      actors::Core& core = engine.core(static_cast<store::CoreId>(i));
      core.post([&core] { core.drain(); });
    }
  }
  actors::SteadyTime steady_time() const override { return engine.clock().steady(); }
  void serve_while_busy(store::CoreId core) override { engine.serve_while_busy(core); }

  Config config;
  caf::actor_system system{config};
  store::Store store;
  actors::Engine engine;
  std::optional<actors::Keeper> keeper;
  std::optional<std::string> load_failure;
};

Simulation::Simulation(std::size_t cores, std::uint64_t seed)
    : dice(seed), server_(std::make_unique<Server>(cores, settings, clock)) {
  connect();
}

Simulation::~Simulation() = default;

void Simulation::restart(std::size_t cores, Load load) {
  spdlog::set_level(spdlog::level::off);
  kill();
  server_ = std::make_unique<Server>(cores, settings, clock);
  server_->keeper.emplace(server_->system, engine(), folder.get());
  // The clock stands still, so any patience at all lasts for the whole load.
  server_->keeper->load(store::Millis(load == Load::at_once ? 1 : 0),
                        [this](auto failure) { server_->load_failure = std::move(failure); });
  if (server_->load_failure) throw std::runtime_error(*server_->load_failure);
  connect();
}

void Simulation::kill() {
  if (server_ == nullptr) return;
  folder->halt_after(0);
  clients_.clear();
  server_.reset();
  folder->revive();
}

void Simulation::cut_power() {
  kill();
  folder->cut_power(dice);
}

bool Simulation::shut_down() {
  server_->shut_down();
  settle();
  bool saved = false;
  server_->keeper->save_for_exit([&saved](bool succeeded) { saved = succeeded; });
  settle();
  const bool closed = server_->keeper->close();
  kill();
  return saved && closed;
}

store::Store& Simulation::store() { return server_->store; }

actors::Engine& Simulation::engine() { return server_->engine; }

MemoryClient& Simulation::connect() {
  actors::Core& core =
      engine().core(static_cast<store::CoreId>(clients_.size() % engine().core_count()));
  core.adopt(clients_.emplace_back(std::make_shared<MemoryClient>(core)));
  return *clients_.back();
}

MemoryClient& Simulation::listener(const std::string& subscription) {
  MemoryClient& client = connect();
  run(client, subscription);
  return client;
}

std::size_t Simulation::thread_count() {
  return engine().core_count() + (server_->keeper ? server_->keeper->worker_count() : 0);
}

bool Simulation::turn(std::size_t thread) {
  const std::size_t cores = engine().core_count();
  if (thread >= cores) return !disk_stalled && server_->keeper->turn(thread - cores);
  return engine().core(static_cast<store::CoreId>(thread)).turn(false);
}

void Simulation::step() { turn(dice.below(thread_count())); }

void Simulation::settle() {
  constexpr int most_passes = 200'000;
  const std::size_t threads = thread_count();
  // Two quiet passes, since a turn that only sends output may leave a client ready.
  for (int pass = 0, quiet = 0; quiet < 2; ++pass) {
    if (pass == most_passes) throw std::runtime_error("the engine never comes to rest");
    const std::size_t first = dice.below(threads);
    bool busy = false;
    for (std::size_t i = 0; i < threads; ++i) busy |= turn((first + i) % threads);
    quiet = busy ? 0 : quiet + 1;
    for (std::size_t extra = busy ? dice.below(threads) : 0; extra > 0; --extra) step();
  }
}

void Simulation::advance(store::Millis time, store::Millis stride) {
  for (; time.count() > 0; time -= stride) {
    clock.advance(std::min(time, stride));
    settle();
  }
}

std::string Simulation::run(MemoryClient& client, const std::string& line) {
  client.write(line);
  settle();
  const Words replies = client.take();
  return std::accumulate(replies.begin(), replies.end(), std::string());
}

void Simulation::fill(const std::string& prefix, std::size_t count, const std::string& options) {
  MemoryClient& client = *clients_.front();
  Words request = words_of("SET key value " + options);
  for (std::size_t i = 0; i < count; ++i) {
    request[1] = prefix + std::to_string(i);
    client.write_words(request);
  }
  settle();
  if (client.take() != Words(count, ok)) throw std::runtime_error("SET failed with " + options);
}

std::string Simulation::key_in(std::size_t partition, const std::string& prefix) {
  for (int i = 0;; ++i) {
    std::string key = prefix + std::to_string(i);
    if (number(store().partition_of(key)) == partition) return key;
  }
}

}  // namespace mayfly::test
