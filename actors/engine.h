#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "actors/core.h"

namespace mayfly::actors {

struct DiskCast;

/// Keeps CAF's own threads few and asleep, since the loops do the work.
void configure(caf::actor_system_config& config);

/// The cores, one for each of the store's partitions, and the few atomics that they share.
class Engine {
 public:
  Engine(caf::actor_system& system, store::Store& store, const Clock& clock);
  /// The threads must have been joined.
  ~Engine();

  store::Store& store() const { return store_; }
  const Clock& clock() const { return clock_; }
  std::size_t core_count() const { return cores_.size(); }
  Core& core(CoreId id) const { return *cores_[number(id)]; }

  /// Gives each core a thread. Tests call `Core::turn` themselves instead.
  void start();
  /// Returns when every client has been answered and closed.
  void drain();
  void core_drained();
  /// Returns when the threads have ended.
  void stop();
  /// Ends the cores' actors, after `stop`.
  void dismiss_actors();

  /// Called on `core` from inside a script that ran past its limit.
  void serve_while_busy(CoreId core);

  /// Notices, events, changes or captured keys are being made faster than they are delivered or
  /// written, so clients and reapers hold back.
  bool is_congested() const;

  /// Null if no files are written.
  DiskCast* disk = nullptr;

  TicketCounter tickets;
  /// For partitions: which rounds have had all of their pieces sent.
  Frontier queued;
  /// For subscriber actors and the log writer: which rounds have run and sent what came of them.
  Frontier finished;

  alignas(64) std::atomic<std::size_t> bytes_in_post = 0;
  alignas(64) std::atomic<int> lagging_subscribers = 0;
  std::atomic<bool> delivery_asked = false;
  std::atomic<std::uint64_t> last_client_id = 0;
  std::atomic<std::size_t> client_count = 0;

 private:
  static constexpr std::size_t most_bytes_in_post = std::size_t{64} << 20;

  store::Store& store_;
  const Clock& clock_;
  std::vector<std::unique_ptr<Core>> cores_;
  std::vector<std::thread> threads_;
  std::atomic<std::size_t> cores_drained_ = 0;
  std::atomic<bool> stopping_ = false;
  bool dismissed_ = false;
  SteadyTime next_revocation_;
};

}  // namespace mayfly::actors
