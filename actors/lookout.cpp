#include "actors/lookout.h"

#include <future>

#include "actors/engine.h"
#include "store/diagnostics/diagnostics.h"
#include "store/run/workspace.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

using namespace std::chrono_literals;

/// However many ask, the partitions are troubled no more often than this.
constexpr auto shortest_period = 100ms;
constexpr auto longest_wait = 250ms;

constexpr std::size_t most_tails = 8;
constexpr std::size_t most_recent_events = 50;
constexpr auto idle_time = 5s;

}  // namespace

/// Each task fills in its own part, and the last to finish hands the whole over.
struct Lookout::Inquiry {
  void finish_part() {
    if (--parts_left == 0) answered.set_value();
  }

  Survey survey;
  std::vector<std::shared_ptr<store::Tail>> tails;
  std::vector<store::Tail::Catch> catches;
  std::atomic<std::size_t> parts_left;
  std::promise<void> answered;
  std::future<void> answer = answered.get_future();
};

Lookout::Lookout(Engine& engine)
    : engine_(engine), survey_{engine.clock().steady() - shortest_period} {
  for (std::size_t i = 0; i < engine.core_count(); ++i) {
    forecasters_.emplace_back(engine.core(static_cast<CoreId>(i)));
  }
}

const Survey& Lookout::survey() {
  take_answer();
  if (inquiry_ == nullptr && engine_.clock().steady() - survey_.asked >= shortest_period) {
    inquire();
    // Only the one who asks waits, so partitions that are held up delay one request and no more.
    inquiry_->answer.wait_for(longest_wait);
    take_answer();
  }
  return survey_;
}

void Lookout::inquire() {
  const auto inquiry = inquiry_ = std::make_shared<Inquiry>();
  inquiry->survey.asked = engine_.clock().steady();
  inquiry->survey.partitions.resize(engine_.core_count());
  inquiry->parts_left = engine_.core_count() + 1;
  for (const TailLog& log : tails_) inquiry->tails.push_back(log.tail);
  tails_ended_ = false;

  const auto of_all = [inquiry](store::Workspace& workspace) {
    inquiry->survey.feeds = store::survey_feeds(workspace.store());
    inquiry->survey.snapshot_failed = !workspace.store().persistence.last_save_succeeded;
    workspace.store().diagnostics->tails.replace(inquiry->tails);
    for (const auto& tail : inquiry->tails) inquiry->catches.push_back(tail->take());
    inquiry->finish_part();
  };
  const auto of_one = [inquiry](store::Workspace& workspace) {
    inquiry->survey.partitions[number(workspace.core())] =
        store::survey_partition(workspace.store().shard(workspace.core()), workspace.now());
    inquiry->finish_part();
  };
  for (std::size_t i = 0; i < engine_.core_count(); ++i) {
    Core& core = engine_.core(static_cast<CoreId>(i));
    core.post([&core, of_all, of_one] {
      if (core.id() == CoreId{}) core.dispatcher().submit(of_all);
      core.dispatcher().submit_local(of_one);
    });
  }
}

void Lookout::take_answer() {
  if (inquiry_ == nullptr || inquiry_->answer.wait_for(0s) != std::future_status::ready) return;
  const auto inquiry = std::move(inquiry_);
  survey_ = std::move(inquiry->survey);
  store::apportion(engine_.store().used_memory(), survey_.partitions);
  for (TailLog& log : tails_) {
    const auto place = std::ranges::find(inquiry->tails, log.tail);
    if (place == inquiry->tails.end()) continue;
    auto& caught = inquiry->catches[static_cast<std::size_t>(place - inquiry->tails.begin())];
    log.seen += caught.sightings.size();
    log.skipped += caught.skipped;
    std::ranges::move(caught.sightings, std::back_inserter(log.recent));
    while (log.recent.size() > most_recent_events) log.recent.pop_front();
  }
}

const TailLog* Lookout::tail(const store::Tail::Filter& filter) {
  auto log = std::ranges::find_if(
      tails_, [&](const TailLog& other) { return other.tail->filter() == filter; });
  if (log == tails_.end()) {
    if (tails_.size() == most_tails) return nullptr;
    log = tails_.insert(log, {std::make_shared<store::Tail>(filter, engine_.core_count())});
  }
  log->last_read = engine_.clock().steady();
  return &*log;
}

bool Lookout::end_idle_tails() {
  const SteadyTime now = engine_.clock().steady();
  const auto is_idle = [now](const TailLog& log) { return now - log.last_read > idle_time; };
  if (tails_.remove_if(is_idle) > 0) tails_ended_ = true;
  if (tails_ended_) survey();
  return tails_ended_ || !tails_.empty();
}

Lookout::Prospect Lookout::prospect() {
  // A count from before the page was last closed could lack a storm.
  constexpr auto longest_stale = 60s;
  const auto now = std::chrono::floor<std::chrono::seconds>(engine_.clock().wall());
  const SteadyTime steady = engine_.clock().steady();
  if (steady - std::exchange(last_prospect_, steady) > longest_stale || now < watched_since_) {
    watched_since_ = now;
  }

  Prospect prospect{store::Forecast(now), now, now};
  for (Forecaster& forecaster : forecasters_) {
    forecaster.refresh();
    const store::Deadlines* deadlines = forecaster.latest();
    prospect.progress += forecaster.progress() / static_cast<double>(forecasters_.size());
    if (deadlines == nullptr || deadlines->first < watched_since_ - longest_stale) {
      prospect.forecast.reset();
    }
    if (!prospect.forecast) continue;
    prospect.forecast->add(*deadlines);
    prospect.counted = std::min(prospect.counted, deadlines->first);
    prospect.doubtful += deadlines->doubtful;
  }
  return prospect;
}

}  // namespace mayfly::actors
