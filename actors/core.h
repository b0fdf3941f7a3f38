#pragma once

#include <absl/container/flat_hash_map.h>

#include <caf/fwd.hpp>
#include <deque>
#include <memory>
#include <vector>

#include "actors/dispatcher.h"
#include "actors/loop.h"

namespace mayfly::actors {

struct Cast;

/// One thread's world: its loop, its actors and its clients.
/// Only `post`, `cast` and `awaits_disk` may be used from another thread.
class Core {
 public:
  Core(Engine& engine, CoreId id);
  ~Core();

  void spawn_actors(caf::actor_system& system);

  CoreId id() const { return id_; }
  Engine& engine() const { return engine_; }
  store::Store& store() const;
  Loop& loop() { return loop_; }
  const Cast& cast() const { return *cast_; }
  Dispatcher& dispatcher() { return dispatcher_; }

  /// Calls `errand` on this core's loop.
  void post(std::function<void()> errand);

  /// Serves the clients that are ready, then lets background work have one slice.
  /// Returns false if there was nothing to do. A busy script calls it from inside its own actor.
  bool turn(bool may_sleep);

  /// The core keeps the client until it has closed and nothing refers to it any more.
  void adopt(std::shared_ptr<Client> client);
  Client* find_client(std::uint64_t id) const {
    const auto found = clients_.find(id);
    return found == clients_.end() ? nullptr : found->second.get();
  }
  std::vector<store::ClientFacts> describe_clients() const;

  /// Lets clients finish what they have sent, closes them, and then tells the engine.
  void drain();
  /// Ends the actors. The loops must have stopped.
  void dismiss_actors();

  /// Its subscriber actor wants a Nudge from the log writer.
  alignas(64) std::atomic<bool> awaits_disk = false;

 private:
  friend class Client;

  bool can_admit() const;
  bool admit_clients();
  void flush_clients();
  void forget(const Client& client);
  template <class Act>
  void for_each_client(Act act);

  Engine& engine_;
  CoreId id_;
  Loop loop_;
  std::unique_ptr<Cast> cast_;
  Dispatcher dispatcher_;
  absl::flat_hash_map<std::uint64_t, std::shared_ptr<Client>> clients_;
  // A client stands in each of these at most once, and is not forgotten while it does.
  std::deque<Client*> ready_;
  std::vector<Client*> unflushed_;
  Alarm congestion_pause_;
  Alarm end_of_drain_;
  bool served_clients_ = false;
  bool draining_ = false;
  bool drained_ = false;
};

}  // namespace mayfly::actors
