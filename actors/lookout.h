#pragma once

#include <deque>
#include <list>

#include "actors/forecaster.h"
#include "store/survey/forecast.h"
#include "store/survey/survey.h"
#include "store/survey/tail.h"

namespace mayfly::actors {

/// What the partitions last said of themselves.
struct Survey {
  SteadyTime asked;
  std::vector<store::PartitionFacts> partitions;
  std::vector<store::FeedFacts> feeds;
  bool snapshot_failed = false;
};

/// The latest events that passed one filter.
struct TailLog {
  std::shared_ptr<store::Tail> tail;
  SteadyTime last_read;
  std::deque<store::Tail::Sighting> recent;
  /// Since the tail began.
  std::uint64_t seen = 0;
  std::uint64_t skipped = 0;
};

/// Looks at the store, by message, for one thread that is no core. It must outlive the engine's
/// actors. The partitions do nothing for it unless it is asked something.
class Lookout {
 public:
  explicit Lookout(Engine& engine);

  Engine& engine() const { return engine_; }

  /// Waits briefly for the partitions. While a script holds them, the answer is an older one.
  const Survey& survey();

  /// Keeps the tail going for a few seconds more; each survey adds to it. Null if there are too
  /// many.
  const TailLog* tail(const store::Tail::Filter& filter);
  /// Ends the tails that nobody reads. Call it every second or so; it returns whether any is left.
  bool end_idle_tails();

  struct Prospect {
    /// Empty until every partition has been counted lately.
    std::optional<store::Forecast> forecast;
    store::Second now;
    /// When the oldest of the counts began.
    store::Second counted;
    std::size_t doubtful = 0;
    double progress = 0;
  };
  /// Also has the deadlines counted again, if it is time.
  Prospect prospect();

 private:
  struct Inquiry;

  void inquire();
  void take_answer();

  Engine& engine_;
  std::deque<Forecaster> forecasters_;
  Survey survey_;
  std::shared_ptr<Inquiry> inquiry_;
  std::list<TailLog> tails_;
  /// Partitions may have a tail that is no longer in `tails_`.
  bool tails_ended_ = false;
  SteadyTime last_prospect_;
  store::Second watched_since_;
};

}  // namespace mayfly::actors
