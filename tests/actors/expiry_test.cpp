#include <catch2/catch.hpp>
#include <set>

#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using store::Count;

const std::string expiries = "__keyevent@0__:expired";

std::string expired(const std::string& key) { return bulks({"message", expiries, key}); }

/// A simulation with a subscriber to expiries.
struct Watched : Simulation {
  Watched() : Simulation(GENERATE(1U, 4U)) { run("CONFIG SET notify-keyspace-events Ex"); }

  /// Sets so many keys with long names that their events overflow `limit`, and lets them fall due.
  std::size_t start_mass_expiry(const std::string& limit) {
    constexpr std::size_t keys = 30'000;
    run("CONFIG SET client-output-buffer-limit 'pubsub " + limit + "'");
    fill(std::string(250, 'k'), keys, "PX 10");
    advance(10ms);
    return keys;
  }

  MemoryClient& events = listener("SUBSCRIBE " + expiries);
};

TEST_CASE("each key is announced once, in the millisecond after its deadline") {
  Watched sim;
  std::map<std::int64_t, std::multiset<std::string>> due_after;
  for (int i = 0; i < 2000; ++i) {
    const std::string key = "key" + std::to_string(i);
    const std::int64_t life = sim.dice.between(1, 300);
    sim.run("SET " + key + " v PX " + std::to_string(life));
    due_after[life + 1].insert(expired(key));
  }
  for (std::int64_t now = 1; now < 500; ++now) {
    sim.advance(1ms);
    const Words events = sim.events.take();
    REQUIRE(std::multiset(events.begin(), events.end()) == due_after[now]);
  }
  CHECK(sim.run("DBSIZE") == integer(0));
}

TEST_CASE("a key is announced once when readers race the reaper for it") {
  Watched sim;
  sim.fill("key", 3000, "PX 5");
  sim.clock.advance(6ms);
  MemoryClient& reader = sim.connect();
  for (int i = 0; i < 3000; ++i) reader.write("GET " + sim.dice.name("key", 3000));
  sim.settle();
  CHECK(reader.take() == Words(3000, null));
  const Words events = sim.events.take();
  CHECK(events.size() == 3000);
  CHECK(std::set(events.begin(), events.end()).size() == 3000);
}

TEST_CASE("a key refreshed in its last millisecond survives") {
  Watched sim;
  sim.run("SET lock a PX 100");
  sim.advance(100ms);
  CHECK(sim.run("PEXPIRE lock 100") == integer(1));
  sim.advance(100ms);
  CHECK(sim.run("GET lock") == bulk("a"));
  CHECK(sim.events.take().empty());
  sim.advance(1ms);
  CHECK(sim.events.take() == Words{expired("lock")});
}

TEST_CASE("an earlier deadline wakes the reaper") {
  Watched sim;
  sim.run("SET {a}late v EX 1000");
  sim.advance(3ms);
  sim.run(GENERATE("SET {a}soon v PX 2", "MSETEX 4 {a}soon v b v c v d v PX 2"));
  sim.advance(3ms);
  CHECK_THAT(sim.events.take(), Catch::VectorContains(expired("{a}soon")));
}

TEST_CASE("a step of the wall clock is noticed") {
  Watched sim;
  sim.run("SET key v EX 60");
  SECTION("forward") {
    sim.clock.step(1h);
    sim.advance(100ms);
  }
  SECTION("back") {
    sim.clock.step(-10s);
    sim.advance(70s, 50ms);
    CHECK(sim.run("DBSIZE") == integer(1));
    sim.advance(1ms);
  }
  CHECK(sim.events.take() == Words{expired("key")});
}

TEST_CASE("a reaper with nothing due leaves its partition alone") {
  Watched sim;
  sim.fill("lasting", 1000, GENERATE("", "EX 1000"));
  sim.fill("brief", 1000, "PX 5");
  sim.advance(10ms);
  const actors::Ticket before = sim.engine().tickets.next();
  sim.advance(10s, 20ms);
  CHECK(sim.engine().tickets.next() == before);
}

TEST_CASE("clients are served during a mass expiry") {
  Watched sim;
  sim.fill("key", 100'000, "PX 5");
  sim.clock.advance(6ms);
  while (sim.count(Count::expired_keys) == 0) sim.step();
  MemoryClient& client = sim.connect();
  client.write("MGET a b c d e f");
  while (client.take().empty()) sim.step();
  CHECK(sim.count(Count::expired_keys) < 75'000);
}

TEST_CASE("keys expire while clients never let up") {
  Watched sim;
  // DBSIZE borrows every partition, so that each is always lent to one core or another.
  const std::string request = GENERATE("GET other", "DBSIZE");
  std::vector<MemoryClient*> clients(8);
  for (MemoryClient*& client : clients) client = &sim.connect();
  const auto keep_busy = [&] {
    for (int turn = 0; turn < 1000; ++turn) {
      for (MemoryClient* client : clients) client->write(request);
      sim.step();
    }
  };
  keep_busy();
  MemoryClient& writer = sim.connect();
  for (int i = 0; i < 50; ++i) writer.write("SET key" + std::to_string(i) + " v PX 5");
  keep_busy();
  REQUIRE(writer.take().size() == 50);
  sim.clock.advance(6ms);
  keep_busy();
  CHECK(sim.events.take().size() == 50);
}

TEST_CASE("reapers ease to the pace of a slow subscriber, and the due keys stay invisible") {
  Watched sim;
  sim.events.read_at_most(0);
  const std::size_t keys = sim.start_mass_expiry("4mb 0 0");
  MemoryClient& other = sim.connect();
  sim.advance(1ms);
  CHECK(sim.count(Count::expired_keys) < keys / 2);
  for (int i = 0; i < 20; ++i) {
    CHECK(sim.run(other, "GET " + sim.dice.name(std::string(250, 'k'), keys)) == null);
  }

  for (int millisecond = 0; millisecond < 1000; ++millisecond) {
    sim.events.read_at_most(20'000);
    sim.advance(1ms);
  }
  CHECK_FALSE(sim.events.closed());
  CHECK(sim.events.take().size() == keys);
}

TEST_CASE("easing lasts for a bounded time") {
  Watched sim;
  sim.events.read_at_most(0);
  const std::size_t keys = sim.start_mass_expiry("0 0 0");
  // With a whole second between turns, easing lets few keys go.
  const auto read_slowly = [&](int seconds) {
    for (; seconds > 0; --seconds) {
      sim.events.read_at_most(300'000);
      sim.settle();
      sim.advance(1s, 1s);
    }
  };
  MemoryClient& publisher = sim.connect();
  publisher.write_words({"PUBLISH", expiries, std::string(16 << 20, 'x')});
  sim.settle();
  read_slowly(29);
  CHECK(sim.count(Count::expired_keys) < keys);
  read_slowly(3);
  CHECK(sim.count(Count::expired_keys) == keys);
  CHECK(sim.engine().lagging_subscribers == 1);
}

TEST_CASE("a subscriber that stops reading is disconnected at its limit, and counted") {
  Watched sim;
  sim.events.read_at_most(0);
  const std::size_t keys = sim.start_mass_expiry(GENERATE("4mb 0 0", "0 1mb 1"));
  sim.advance(4s, 10ms);
  CHECK(sim.events.closed());
  CHECK(sim.count(Count::output_limit_disconnections) == 1);
  CHECK(sim.count(Count::expired_keys) == keys);
  CHECK(sim.engine().lagging_subscribers == 0);
  CHECK(sim.run("PUBLISH " + expiries + " x") == integer(0));
}

}  // namespace
}  // namespace mayfly::test
