#pragma once

#include <memory>

#include "actors/engine.h"
#include "store/store.h"
#include "tests/simulation/memory_client.h"
#include "tests/simulation/memory_folder.h"
#include "tests/support/dice.h"

namespace mayfly::test {

/// Moves only when told.
class TestClock final : public actors::Clock {
 public:
  store::PreciseInstant wall() const override { return wall_; }
  actors::SteadyTime steady() const override { return steady_; }

  void advance(std::chrono::microseconds time) {
    wall_ += time;
    steady_ += time;
  }
  /// Sets the wall clock forward or back, as an administrator might.
  void step(std::chrono::microseconds change) { wall_ += change; }

 private:
  store::PreciseInstant wall_{store::Millis(1'800'000'000'000)};
  actors::SteadyTime steady_;
};

/// The whole engine on the calling thread under virtual time. Cores take their turns in an order
/// drawn from the seed.
class Simulation {
 public:
  explicit Simulation(std::size_t cores, std::uint64_t seed = 1);
  ~Simulation();

  enum class Load : std::uint8_t { at_once, while_serving };
  /// Kills the server, and starts one that keeps its data in `folder`, by the current `settings`.
  /// The first one keeps none. Throws std::runtime_error if the start is refused.
  void restart(std::size_t cores, Load load = Load::at_once);
  /// Ends the server and its clients as `kill -9` does. Only `restart` may follow.
  void kill();
  /// The same, and the folder loses what a power cut may take.
  void cut_power();
  /// Ends it as SIGTERM does, and returns whether all was saved.
  bool shut_down();

  /// Clients are dealt to the cores in turn, and last as long as the server.
  MemoryClient& connect();
  /// A new client that has subscribed, and taken the confirmation.
  MemoryClient& listener(const std::string& subscription);

  /// Gives one core, or one of the threads that write files, one turn.
  void step();
  /// Gives turns until no core has anything to do. Throws if that never happens.
  void settle();
  /// Moves the clock by `stride` at a time, settling after each.
  void advance(store::Millis time, store::Millis stride = store::Millis(1));

  /// Sends a request, settles, and returns all that came. Without a client, it uses its own.
  std::string run(MemoryClient& client, const std::string& line);
  std::string run(const std::string& line) { return run(*clients_.front(), line); }
  /// Sets the keys `prefix`0, `prefix`1 and so on, with SET's `options`.
  void fill(const std::string& prefix, std::size_t count, const std::string& options);

  /// A key that lives in the partition.
  std::string key_in(std::size_t partition, const std::string& prefix = "key");
  std::uint64_t count(store::Count count) { return store().totals()[count]; }

  store::Store& store();
  actors::Engine& engine();
  store::Settings settings;
  TestClock clock;
  Dice dice;
  /// May be replaced while no server runs.
  std::unique_ptr<MemoryFolder> folder = std::make_unique<MemoryFolder>();
  /// While set, the threads that write files get no turns.
  bool disk_stalled = false;

 private:
  class Server;

  std::size_t thread_count();
  bool turn(std::size_t thread);

  std::unique_ptr<Server> server_;
  std::vector<std::shared_ptr<MemoryClient>> clients_;
};

}  // namespace mayfly::test
