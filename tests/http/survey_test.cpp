#include <catch2/catch.hpp>

#include "actors/lookout.h"
#include "net/http/site.h"
#include "store/diagnostics/diagnostics.h"
#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using store::Forecast;

void fill(Rig& rig, const std::string& prefix, int count, const Words& options) {
  std::vector<Words> requests;
  for (int i = 0; i < count; ++i) {
    Words& request = requests.emplace_back(Words{"SET", prefix + std::to_string(i), "v"});
    request.insert(request.end(), options.begin(), options.end());
  }
  rig.pipeline(requests);
}

/// Counts the only partition, calling `meanwhile` between slices.
store::Deadlines count(Rig& rig, std::size_t slice, const std::function<void()>& meanwhile) {
  store::Census census(rig.store().shard({}), rig.now());
  while (!census.finished()) {
    store::Budget budget(slice);
    census.advance(budget);
    meanwhile();
  }
  return census.take();
}

TEST_CASE("a storm is counted exactly while other keys come and go") {
  Rig rig(1);
  fill(rig, "other", 5000, {"EX", "500"});
  fill(rig, "storm", 1000, {"EX", "100"});
  Dice dice(GENERATE(1U, 2U, 3U));
  int slices = 0;
  const store::Deadlines counted = count(rig, 100, [&] {
    ++slices;
    for (int i = 0; i < 40; ++i) {
      const std::string key = "other" + dice.number(0, 4999);
      rig.run(dice.between(0, 2) > 0 ? "DEL " + key : "SET " + key + " v EX 500");
    }
  });
  CHECK(slices >= 50);
  CHECK(counted.by_second.at(100) == 1000);
  CHECK(counted.doubtful == 0);
}

TEST_CASE("a count that a mass removal disturbed misses no key, and bounds its excess") {
  Rig rig(1);
  fill(rig, "other", 45'000, {});
  fill(rig, "storm", 40'000, {"EX", "100"});
  Words removal{"DEL"};
  for (int i = 0; i < 35'000; ++i) removal.push_back("other" + std::to_string(i));
  const store::Deadlines counted = count(rig, 40'000, [&] { rig.send(removal); });
  CHECK(counted.by_second.at(100) >= 40'000);
  CHECK(counted.by_second.at(100) <= 40'000 + counted.doubtful);
  CHECK(counted.doubtful <= 7000);
}

TEST_CASE("a count outlasts a flush, and covers every database") {
  Rig rig(1);
  fill(rig, "flushed", 1000, {"EX", "10"});
  rig.run("SELECT 15");
  fill(rig, "kept", 300, {"EX", "20"});
  rig.run("SELECT 0");
  CHECK(count(rig, 100, [&] { rig.run("FLUSHDB"); }).by_second.at(20) == 300);
}

TEST_CASE("the forecast moves with the clock, and keeps a storm's second in a day's bin") {
  Rig rig(1);
  fill(rig, "past", 1, {"EX", "5"});
  fill(rig, "storm", 70, {"EX", "40000"});
  fill(rig, "beside", 2, {"EX", "40001"});
  fill(rig, "last", 3, {"EX", "86409"});
  fill(rig, "beyond", 4, {"EX", "86410"});
  fill(rig, "far", 5, {"EX", "999999999"});
  Forecast forecast(std::chrono::floor<std::chrono::seconds>(rig.now()) + 10s);
  forecast.add(count(rig, 100, [] {}));
  const Forecast::Bin day = forecast.bins(24h, 24h).at(0);
  CHECK(day.keys == 75);
  CHECK(day.peak == 70);
  CHECK(day.peak_after == 39'990s);
}

TEST_CASE("deadlines are counted in paced slices, and only when asked for") {
  Simulation simulation(3);
  actors::Lookout lookout(simulation.engine());
  simulation.fill("key", 15'000, "EX 30");
  const auto due_in_a_minute = [&] {
    return lookout.prospect().forecast.value().bins(1min, 1min)[0].keys;
  };
  CHECK(!lookout.prospect().forecast);
  simulation.advance(10ms);
  CHECK(due_in_a_minute() == 15'000);

  simulation.fill("more", 10, "EX 30");
  simulation.advance(5s, 100ms);
  CHECK(due_in_a_minute() == 15'000);
  simulation.advance(10ms);
  CHECK(due_in_a_minute() == 15'010);

  simulation.advance(10min, 10s);
  CHECK(!lookout.prospect().forecast);
  simulation.settle();
}

TEST_CASE("a tail keeps a bounded sample, and counts what it skipped") {
  Rig rig(1);
  const auto tail =
      std::make_shared<store::Tail>(store::Tail::Filter{"a*", store::EventSet::named("set")}, 1);
  rig.store().diagnostics->tails.replace({tail});
  fill(rig, "b", 100, {});
  fill(rig, "a", 1000, {"EX", "10"});
  const store::Tail::Catch flood = tail->take();
  CHECK(flood.sightings.size() == 50);
  CHECK(flood.skipped == 950);

  rig.send({"SET", std::string(2'000'000, 'a'), "v"});
  rig.send({"SET", std::string(1000, 'a'), "v"});
  const store::Tail::Catch calm = tail->take();
  REQUIRE(calm.sightings.size() == 1);
  CHECK(calm.sightings[0].key == std::string(200, 'a'));
  CHECK(calm.sightings[0].key_size == 1000);
  CHECK(calm.skipped == 1);
}

TEST_CASE("tails are few, and end when nobody reads them") {
  Simulation simulation(2);
  actors::Lookout lookout(simulation.engine());
  const auto events = store::EventSet::named("del");
  for (int i = 0; i < 8; ++i) CHECK(lookout.tail({std::to_string(i), events}) != nullptr);
  CHECK(lookout.tail({"ninth", events}) == nullptr);
  lookout.survey();
  simulation.advance(6s, 1s);
  CHECK(simulation.store().diagnostics->tails.want(store::Event::del));
  CHECK(!lookout.end_idle_tails());
  simulation.settle();
  CHECK(!simulation.store().diagnostics->tails.want(store::Event::del));
}

TEST_CASE("a feed that keeps its entries has the backlog that FEED.INFO gives") {
  Rig rig;
  rig.run("FEED.CREATE feed ON set KEEP");
  rig.run("XGROUP CREATE feed workers 0");
  fill(rig, "key", 10, {});
  rig.run("FEED.INFO feed");
  rig.run("XREADGROUP GROUP workers me COUNT 3 NOACK STREAMS feed >");
  rig.run("XREADGROUP GROUP workers me COUNT 2 STREAMS feed >");
  CHECK_THAT(rig.run("FEED.INFO feed"), Contains(bulk("backlog") + integer(7)));
  CHECK(store::survey_feeds(rig.store()).at(0).backlog == 7);
}

TEST_CASE("one large key does not stand for many in a partition's memory") {
  Rig rig(1);
  const auto bytes = [&rig] {
    return store::survey_partition(rig.store().shard({}), rig.now()).bytes;
  };
  fill(rig, "key", 640, {});
  const std::size_t before = bytes();
  for (int i = 0; i < 20; ++i) {
    const std::string key = "key" + std::to_string(i);
    rig.send({"SET", key, std::string(1'000'000, 'v')});
    CHECK(bytes() < before + 1'100'000);
    rig.send({"SET", key, "v"});
  }
}

TEST_CASE("while loading, /healthz fails and /metrics answers") {
  Simulation simulation(2);
  simulation.restart(2);
  simulation.fill("key", 1000, "");
  simulation.restart(2, Simulation::Load::while_serving);
  actors::Lookout lookout(simulation.engine());
  net::http::Site site(lookout, false);
  const auto get = [&site](const std::string& path) {
    return site.respond({"GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n", "127.0.0.1"})
        .bytes;
  };
  CHECK_THAT(get("/healthz"), Contains("HTTP/1.1 503") && Contains("loading"));
  CHECK_THAT(get("/metrics"), Contains("\nmayfly_loading 1\n") && Contains("\nmayfly_healthy 0\n"));
  simulation.settle();
  CHECK_THAT(get("/healthz"), Contains("HTTP/1.1 200"));
}

}  // namespace
}  // namespace mayfly::test
