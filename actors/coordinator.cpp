#include "actors/cast.h"
#include "actors/engine.h"
#include "actors/messages.h"
#include "actors/pinned_actor.h"
#include "actors/round.h"
#include "store/run/lanes.h"

namespace mayfly::actors {
namespace {

class Coordinator final : public PinnedActor {
 public:
  Coordinator(caf::actor_config& config, Core& core)
      : PinnedActor(config, core.loop()), core_(core) {}

  caf::behavior make_behavior() override {
    return {[this](const Lent& lent) {
      // The server's own tasks count on the core that sent them.
      if (is_guest() && lent.round->batch.task) return go_home_for(lent);
      run_and_return(*lent.round);
    }};
  }

 private:
  void run_and_return(Round& round) {
    run_loan(round.batch, here().core());
    // A copy, since the round is gone as soon as its last lender has reported.
    const store::PartitionSet lenders = round.batch.lenders();
    std::size_t finished = 0;
    for (std::size_t i = 0; i < core_.engine().core_count(); ++i) {
      if (!lenders[i]) continue;
      const auto partition = static_cast<CoreId>(i);
      // A lender with nothing left need not report back, which spares the replies a round trip.
      const store::Lane& lane = round.batch.lane(partition);
      const bool done = lane.reply_ends.size() == lane.positions.size();
      finished += done ? 1 : 0;
      Core& owner = core_.engine().core(partition);
      invite(owner.cast().partition, Returned{done ? nullptr : &round},
             done ? here() : round.host_for(owner.loop(), here()));
    }
    if (finished > 0 && round.finish_lanes(finished)) {
      caf::anon_send(core_.cast().dispatcher, Ran{&round});
    }
  }

  Core& core_;
};

}  // namespace

PinnedHandle spawn_coordinator(caf::actor_system& system, Core& core) {
  return PinnedHandle::spawn<Coordinator>(system, core);
}

}  // namespace mayfly::actors
