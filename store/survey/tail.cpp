#include "store/survey/tail.h"

#include <algorithm>
#include <utility>

#include "store/glob.h"

namespace mayfly::store {
namespace {

/// A comparison is charged its worst case, the product of the two lengths. This is a millisecond or
/// two at worst, and about 10,000 ordinary keys.
constexpr std::size_t most_steps = 2'000'000;
constexpr std::size_t steps_a_call = 32;
constexpr std::size_t most_sightings = 50;

}  // namespace

Tail::Tail(Filter filter, std::size_t cores) : filter_(std::move(filter)), shares_(cores) {
  for (Share& share : shares_) share.steps_left = most_steps;
}

void Tail::examine(Share& share, Event event, Db db, std::string_view key, Instant time) const {
  const bool takes_all = filter_.pattern == "*";
  const std::size_t steps = steps_a_call + (takes_all ? 0 : key.size() * filter_.pattern.size());
  if (steps > share.steps_left) {
    ++share.skipped;
    // One huge name should not cost the others their turn.
    if (steps <= most_steps) share.steps_left = 0;
    return;
  }
  share.steps_left -= steps;
  if (!takes_all && !glob_matches(filter_.pattern, key)) return;
  share.sightings.push_back({time, event, db, std::string(key.substr(0, longest_key)), key.size()});
  if (share.sightings.size() * shares_.size() >= most_sightings) share.steps_left = 0;
}

Tail::Catch Tail::take() {
  Catch all;
  for (Share& share : shares_) {
    std::ranges::move(share.sightings, std::back_inserter(all.sightings));
    share.sightings.clear();
    all.skipped += std::exchange(share.skipped, 0);
    share.steps_left = most_steps;
  }
  std::ranges::stable_sort(all.sightings,
                           [](const Sighting& a, const Sighting& b) { return a.time < b.time; });
  return all;
}

void Tails::replace(std::vector<std::shared_ptr<Tail>> tails) {
  tails_ = std::move(tails);
  wanted_ = {};
  for (const auto& tail : tails_) wanted_.add(tail->filter().events);
}

}  // namespace mayfly::store
