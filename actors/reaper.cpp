#include "actors/cast.h"
#include "actors/engine.h"
#include "actors/messages.h"
#include "actors/pinned_actor.h"
#include "store/limit/room.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using namespace std::chrono_literals;

/// About 50 µs of work.
constexpr std::size_t slice_budget = 512;
/// Even with a distant deadline it looks this often, in case the wall clock stepped.
constexpr auto idle_period = 100ms;
constexpr auto paused_period = 10ms;

// While subscribers catch up it still takes small slices, so a few due keys stay punctual.
constexpr std::size_t eased_budget = 128;
constexpr auto eased_period = 5ms;
constexpr auto longest_easing = 30s;

class Reaper final : public PinnedActor {
 public:
  Reaper(caf::actor_config& config, Core& core)
      : PinnedActor(config, core.loop()), core_(core), tick_(core.loop(), [this] { sample(); }) {}

  caf::behavior make_behavior() override {
    return {
        [this](const Reaped& reaped) {
          sampling_ = false;
          plan(reaped.outlook);
        },
        [this](const EarlierWork& work) {
          if (!sampling_) plan(work.outlook);
        },
    };
  }

 private:
  const Clock& clock() const { return core_.loop().clock(); }

  std::chrono::microseconds time_to_work() const {
    const store::Persistence& persistence = core_.store().persistence;
    if (outlook_.capturing) return persistence.snapshot_backed_up() ? 1ms : 0ms;
    // No key may go that the log cannot record.
    if (persistence.loading || persistence.failure != 0) return paused_period;
    return outlook_.untidy ? 0us : clock().until_past(outlook_.earliest_deadline, idle_period);
  }

  void plan(store::Outlook outlook) {
    outlook_ = outlook;
    const auto wait = time_to_work();
    if (wait > 0us) {
      behind_since_.reset();
      return outlook == store::Outlook() ? tick_.cancel() : tick_.set(wait);
    }
    if (!behind_since_) behind_since_ = clock().steady();
    // Every reaper feeds the same subscriber, so the more there are, the slower each goes.
    const auto cores = static_cast<std::int64_t>(core_.engine().core_count());
    tick_.set(should_ease() ? eased_period * cores : 0us);
  }

  bool should_ease() const {
    if (core_.engine().is_congested()) return true;
    return core_.engine().lagging_subscribers > 0 && behind_since_ &&
           clock().steady() - *behind_since_ < longest_easing;
  }

  void sample() {
    if (time_to_work() > 0us) return plan(outlook_);
    sampling_ = true;
    if (outlook_.shedding) core_.dispatcher().submit(store::shed);
    core_.dispatcher().submit(
        store::Sample{should_ease() ? eased_budget : slice_budget, !should_ease()});
  }

  Core& core_;
  Alarm tick_;
  store::Outlook outlook_;
  bool sampling_ = false;
  std::optional<SteadyTime> behind_since_;
};

}  // namespace

caf::actor spawn_reaper(caf::actor_system& system, Core& core) {
  return system.spawn<Reaper>(core);
}

}  // namespace mayfly::actors
