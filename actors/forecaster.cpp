#include "actors/forecaster.h"

#include "actors/engine.h"
#include "store/run/workspace.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using namespace std::chrono_literals;

/// About 50 µs of work.
constexpr std::size_t slice_budget = 4096;
/// The census takes one part in so many of its core's time: on average and beside busy clients,
/// and for a while on a quiet core.
constexpr int thrift = 125;
constexpr int quiet_thrift = 8;
/// A slice that seems longer was interrupted, and the rest was not its work.
constexpr auto longest_slice = 200us;
constexpr auto shortest_period = 900ms;

}  // namespace

Forecaster::Forecaster(Core& core)
    : core_(core), next_slice_(core.loop(), [this] {
        core_.dispatcher().submit_local(
            [this](store::Workspace& workspace) { run_slice(workspace.now()); });
      }) {}

void Forecaster::refresh() {
  if (core_.engine().clock().steady() < resting_until_.load()) return;
  take_count();
  resting_until_ = SteadyTime::max();
  progress_ = 0;
  core_.post([this] { begin(); });
}

const store::Deadlines* Forecaster::latest() {
  if (resting_until_.load() != SteadyTime::max()) take_count();
  return latest_ ? &*latest_ : nullptr;
}

void Forecaster::take_count() {
  if (counted_) latest_ = std::exchange(counted_, std::nullopt);
}

void Forecaster::begin() {
  began_ = core_.engine().clock().steady();
  work_ = {};
  next_slice_.set(0us);
}

void Forecaster::run_slice(store::Instant now) {
  const Clock& clock = core_.engine().clock();
  const SteadyTime start = clock.steady();
  if (!census_) census_.emplace(core_.store().shard(core_.id()), now);
  store::Budget budget(slice_budget);
  census_->advance(budget);
  progress_ = census_->progress();
  const auto spent = std::min<SteadyTime::duration>(clock.steady() - start, longest_slice);
  work_ += spent;

  if (!census_->finished()) {
    const auto pause = spent * (has_busy_clients() ? thrift : quiet_thrift);
    return next_slice_.set(std::chrono::ceil<std::chrono::microseconds>(pause));
  }
  counted_ = census_->take();
  census_.reset();
  resting_until_ = began_ + std::max<SteadyTime::duration>(shortest_period, work_ * thrift);
}

bool Forecaster::has_busy_clients() {
  // A core takes about this long for a request that is not pipelined, when a tenth of it is in use.
  constexpr auto busy_interval = 50us;
  const SteadyTime now = core_.engine().clock().steady();
  const std::uint64_t commands = core_.store().counters(core_.id())[store::Count::commands];
  const auto recent = static_cast<std::int64_t>(commands - std::exchange(commands_seen_, commands));
  return recent * busy_interval > now - std::exchange(last_slice_, now);
}

}  // namespace mayfly::actors
