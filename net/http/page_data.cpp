#include "net/http/page_data.h"

#include <absl/strings/escaping.h>

#include <nlohmann/json.hpp>

#include "actors/engine.h"
#include "net/http/health.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::net::http {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;
using store::Count;

/// JSON holds only Unicode, so the page gets a name's bytes and decides how to show them.
json describe_name(const std::string& beginning, std::size_t size) {
  return {{"hex", absl::BytesToHexString(beginning)}, {"size", size}};
}

json describe_view(const store::Forecast& forecast, std::chrono::seconds span,
                   std::chrono::seconds width) {
  json::array_t keys;
  json::array_t peaks;
  json::array_t peaks_after;
  for (const store::Forecast::Bin& bin : forecast.bins(span, width)) {
    keys.emplace_back(bin.keys);
    peaks.emplace_back(bin.peak);
    peaks_after.emplace_back(bin.peak_after.count());
  }
  return {{"width", width.count()}, {"keys", keys}, {"peaks", peaks}, {"peaksAfter", peaks_after}};
}

json describe_forecast(const actors::Lookout::Prospect& prospect) {
  json described = {{"progress", prospect.progress}, {"views", nullptr}};
  if (!prospect.forecast) return described;
  described["now"] = prospect.now.time_since_epoch().count();
  described["age"] = (prospect.now - prospect.counted).count();
  described["doubtful"] = prospect.doubtful;
  described["views"] = {{"minute", describe_view(*prospect.forecast, 1min, 1s)},
                        {"hour", describe_view(*prospect.forecast, 1h, 1min)},
                        {"day", describe_view(*prospect.forecast, 24h, 20min)}};
  return described;
}

json describe_lag(const store::Counters& totals) {
  json::array_t bounds;
  json::array_t counts;
  for (const auto bound : store::lag_bounds) bounds.emplace_back(bound / 1ms);
  for (std::size_t i = 0; i <= bounds.size(); ++i) counts.emplace_back(totals.lag.bucket(i));
  return {{"bounds", bounds}, {"counts", counts}, {"sum", totals.lag.sum() / 1.0ms}};
}

json describe_partitions(const actors::Survey& survey) {
  json::array_t described;
  for (const store::PartitionFacts& partition : survey.partitions) {
    described.push_back({{"keys", partition.keys},
                         {"timed", partition.timed_keys},
                         {"bytes", partition.bytes},
                         {"backlog", partition.backlog}});
  }
  return described;
}

json describe_feeds(std::vector<store::FeedFacts> feeds) {
  constexpr std::size_t most_shown = 20;
  std::ranges::stable_sort(feeds,
                           [](const auto& a, const auto& b) { return a.backlog > b.backlog; });
  json::array_t largest;
  for (const store::FeedFacts& feed : std::span(feeds).first(std::min(most_shown, feeds.size()))) {
    largest.push_back({{"name", describe_name(feed.key, feed.key_size)},
                       {"db", number(feed.db)},
                       {"backlog", feed.backlog},
                       {"groups", feed.groups},
                       {"dropped", feed.dropped}});
  }
  return {{"count", feeds.size()}, {"largest", largest}};
}

json describe_tail(const actors::TailLog& tail) {
  json::array_t events;
  for (const store::Tail::Sighting& sighting : tail.recent) {
    events.push_back({{"time", store::unix_millis(sighting.time)},
                      {"event", name_of(sighting.event)},
                      {"db", number(sighting.db)},
                      {"name", describe_name(sighting.key, sighting.key_size)}});
  }
  return {{"seen", tail.seen}, {"skipped", tail.skipped}, {"events", events}};
}

}  // namespace

std::string page_data(actors::Lookout& lookout, const actors::TailLog* tail) {
  const store::Store& store = lookout.engine().store();
  const actors::Survey& survey = lookout.survey();
  const actors::SteadyTime now = lookout.engine().clock().steady();
  const store::Counters totals = store.totals_since_start();
  const store::ProcessFacts process = store.host.facts();
  const json data = {
      {"version", MAYFLY_VERSION},
      {"clock", now.time_since_epoch() / 1.0s},
      {"uptime", process.uptime.count()},
      {"ailment", ailment_of(store).value_or("")},
      {"scriptBusy", store.script.busy.load()},
      {"surveyAge", (now - survey.asked) / 1.0s},
      {"clients", process.clients},
      {"commands", totals[Count::commands]},
      {"expired", totals[Count::expired_keys]},
      {"evicted", totals[Count::evicted_keys]},
      {"lag", describe_lag(totals)},
      {"memory",
       {{"used", store.used_memory()},
        {"resident", process.resident_bytes},
        {"limit", store.settings.memory_limit()}}},
      {"partitions", describe_partitions(survey)},
      {"feeds", describe_feeds(survey.feeds)},
      {"forecast", describe_forecast(lookout.prospect())},
      {"tail", tail != nullptr ? describe_tail(*tail) : json()},
  };
  return data.dump();
}

}  // namespace mayfly::net::http
