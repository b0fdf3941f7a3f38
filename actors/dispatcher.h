#pragma once

#include <array>
#include <memory>
#include <vector>

#include "actors/round.h"

namespace mayfly::actors {

class Engine;

/// Takes one core's rounds through the partitions: a ticket, one message to each partition
/// concerned, and when all have run, the replies to their clients and the notices to theirs.
class Dispatcher {
 public:
  Dispatcher(Engine& engine, CoreId id) : engine_(engine), id_(id) {}

  /// A client has at most one round under way, and this bounds their number too.
  bool has_room() const { return under_way_.size() < most_under_way; }

  std::unique_ptr<Round> new_round();
  void submit(std::unique_ptr<Round> round);
  void submit(store::Sample sample);
  /// Runs `task` on this core, in its turn, while holding every partition.
  void submit(std::function<void(store::Workspace&)> task);
  /// The same, holding only this core's partition.
  void submit_local(std::function<void(store::Workspace&)> task);

  /// Has the events that wait in outboxes moved into their feeds.
  void ask_for_delivery();

  /// Every partition has finished with the round.
  void ran(Round& round);

  /// Answers with `error` the requests that no partition has begun.
  void revoke_unstarted(std::string_view error);

 private:
  static constexpr std::size_t most_under_way = 32;

  std::unique_ptr<Round> round_for(std::function<void(store::Workspace&)> task);
  /// Returns the ticket that the round's notices depend on.
  Ticket send_changes(const Round& round);
  void post(Ticket ticket, Ticket depends_on, std::span<const store::Notice> notices);
  void recycle(std::unique_ptr<Round> round);

  Engine& engine_;
  CoreId id_;
  std::vector<std::unique_ptr<Round>> under_way_;  // In ticket order.
  std::vector<std::unique_ptr<Round>> spare_;
  /// While a notice is being posted, its recipients on each core.
  std::array<std::vector<store::ClientAddress>, store::most_cores> neighbours_;
};

}  // namespace mayfly::actors
