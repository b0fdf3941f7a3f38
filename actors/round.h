#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "actors/loop.h"
#include "actors/order.h"
#include "store/run/batch.h"

namespace mayfly::actors {

class Client;

/// A batch on its way through the partitions. Its origin owns it, and each partition touches only
/// its own lane.
struct Round {
  /// One client's requests.
  struct Part {
    std::shared_ptr<Client> client;
    std::size_t begin;
    std::size_t end;
  };
  enum class Stage : std::uint8_t { queued, started, revoked };

  Round(store::Store& store, CoreId origin) : batch(store, origin) {}

  /// Whether the partition's lane is worth a wake-up of its own core, to run beside the others, or
  /// needs that core's clients. If not, it runs wherever it is reached. A slow request keeps all
  /// at home, or guests would wait behind it.
  bool needs_own_core(CoreId partition) {
    return batch.wants_clients || batch.sample || batch.may_be_slow ||
           batch.lane(partition).positions.size() > few_requests;
  }

  /// Where an idle partition whose loop is `home` should run its lane. A large batch is left to the
  /// cores that are awake anyway, or one core would end up running every partition.
  Loop& host_for(Loop& home, Loop& here) {
    const bool shares_work = batch.requests.size() > few_requests && !home.is_asleep();
    return shares_work || needs_own_core(home.core()) ? home : here;
  }

  /// Whoever finishes the last lane gets true, and sends Ran. For the others the round may be gone.
  bool finish_lanes(std::size_t count) { return (lanes_running -= count) == 0; }

  /// Returns false if the origin took it back first, because a script ran past its limit.
  bool start() { return move_to(Stage::started); }
  bool revoke() { return move_to(Stage::revoked); }

  store::Batch batch;
  Ticket ticket = no_ticket;
  // Counted down in place, so that the origin gets one message however many partitions there are.
  alignas(64) std::atomic<std::size_t> lanes_running = 0;
  std::atomic<std::size_t> lenders_missing = 0;
  std::atomic<Stage> stage = Stage::queued;

  // Used by the origin alone.
  std::vector<Part> parts;
  bool revocable = true;
  /// A subscriber's replies, even to PING, must follow the messages published before it asked.
  bool has_listener = false;

 private:
  static constexpr std::size_t few_requests = 64;

  bool move_to(Stage wanted) {
    Stage found = Stage::queued;
    return stage.compare_exchange_strong(found, wanted) || found == wanted;
  }
};

}  // namespace mayfly::actors
