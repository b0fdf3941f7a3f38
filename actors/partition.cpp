#include "actors/cast.h"
#include "actors/disk_cast.h"
#include "actors/engine.h"
#include "actors/ordered_actor.h"
#include "actors/round.h"
#include "store/run/lanes.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

/// It may be invited to another core, so it reaches its own only by message.
class Partition final : public OrderedActor<Piece> {
 public:
  Partition(caf::actor_config& config, Core& core)
      : OrderedActor(config, core.loop(), core.engine().queued, number(core.id())),
        core_(core),
        shard_(core.store().shard(core.id())) {}

  caf::behavior make_behavior() override {
    return behavior_with([this](const Returned& returned) {
      lent_ = false;
      if (returned.round != nullptr) {
        run_after_loan(returned.round->batch, core_.id(), here().core());
        report(*returned.round);
      }
      // Now, since under a stream of loans it may never be left idle.
      warn_reaper();
      take_ready();
    });
  }

 private:
  void take_ready() override {
    bool ran = false;
    for (; !lent_ && ready() != nullptr; ran = true) {
      if (is_guest() && ready()->round->needs_own_core(core_.id())) return go_home_for(Nudge{});
      run_piece(*take().round);
    }
    if (ran && !lent_) warn_reaper();
  }

  void run_piece(Round& round) {
    if (!round.start()) return report(round);
    store::Batch& batch = round.batch;
    store::Lane& lane = batch.lane(core_.id());
    if (batch.wants_clients) lane.clients = core_.describe_clients();
    requests_since_sample_ += lane.positions.size();
    if (batch.sample && batch.sample->may_grow) batch.sample->budget += catch_up_budget();

    run_before_loan(batch, core_.id(), here().core());
    if (shard_.capture != nullptr) send_captured();
    if (batch.sample) {
      told_ = outlook_of(shard_);
      is_behind_ = told_.untidy || told_.capturing ||
                   told_.earliest_deadline < std::chrono::floor<store::Millis>(batch.occasion.time);
      caf::anon_send(core_.cast().reaper, Reaped{told_});
    }
    lent_ = batch.lends(core_.id());
    if (!lent_) return report(round);
    if (--round.lenders_missing == 0) invite(cast_of(round).coordinator, Lent{&round}, here());
  }

  /// Busy clients make turns long and leave much to expire, so slices grow with their work.
  std::size_t catch_up_budget() {
    constexpr std::size_t units_a_request = 3;
    const std::size_t requests = std::exchange(requests_since_sample_, 0);
    // After a pause, what came since the last slice says nothing of how busy they are now.
    return is_behind_ ? requests * units_a_request : 0;
  }

  void send_captured() {
    constexpr std::size_t frame_bytes = std::size_t{256} << 10;
    store::FrameDraft& output = shard_.capture->output;
    const bool last = shard_.capture->finished();
    if (!last && output.payload_size() < frame_bytes) return;
    core_.store().persistence.snapshot_backlog += output.payload_size();
    caf::anon_send(core_.engine().disk->snapshot_writer,
                   Captured{std::make_shared<store::FrameDraft>(std::exchange(output, {})), last});
    if (last) return shard_.capture.reset();
    output.bytes().room(frame_bytes + frame_bytes / 2);
  }

  void warn_reaper() {
    const store::Outlook outlook = outlook_of(shard_);
    if (outlook.earliest_deadline >= told_.earliest_deadline && outlook.untidy <= told_.untidy &&
        outlook.capturing <= told_.capturing) {
      return;
    }
    told_ = outlook;
    caf::anon_send(core_.cast().reaper, EarlierWork{outlook});
  }

  void report(Round& round) {
    if (round.finish_lanes(1)) caf::anon_send(cast_of(round).dispatcher, Ran{&round});
  }
  const Cast& cast_of(const Round& round) const {
    return core_.engine().core(round.batch.origin()).cast();
  }

  Core& core_;
  store::Shard& shard_;
  bool lent_ = false;
  bool is_behind_ = false;
  store::Outlook told_;
  std::size_t requests_since_sample_ = 0;
};

}  // namespace

PinnedHandle spawn_partition(caf::actor_system& system, Core& core) {
  return PinnedHandle::spawn<Partition>(system, core);
}

}  // namespace mayfly::actors
