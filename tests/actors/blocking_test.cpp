#include <catch2/catch.hpp>
#include <set>

#include "resp/reader.h"
#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a wait ends just after its timeout, and the pipeline goes on") {
  Simulation sim(GENERATE(1U, 4U));
  MemoryClient& waiter = sim.connect();
  waiter.write("BLPOP a b c 0.25");
  CHECK(sim.run(waiter, "PING").empty());
  sim.advance(250ms);
  CHECK(waiter.take().empty());
  sim.advance(1ms);
  CHECK(waiter.take() == Words{null_array, "+PONG\r\n"});
}

TEST_CASE("a served wait's timeout does not end the next one") {
  Simulation sim(GENERATE(1U, 4U));
  MemoryClient& waiter = sim.connect();
  sim.run(waiter, "BLPOP jobs 1");
  sim.run("RPUSH jobs a");
  CHECK(sim.run(waiter, "BLPOP jobs 0") == bulks({"jobs", "a"}));
  sim.advance(3h, 1min);
  CHECK(waiter.take().empty());
}

TEST_CASE("a wait of several hours lasts its whole time") {
  Simulation sim(1);
  MemoryClient& waiter = sim.connect();
  sim.run(waiter, "BLPOP jobs 10800");
  sim.advance(3h, 1min);
  CHECK(waiter.take().empty());
  sim.advance(1ms);
  CHECK(waiter.take() == Words{null_array});
}

TEST_CASE("a waiter that disconnects takes nothing with it") {
  Simulation sim(4, GENERATE(range(1U, 9U)));
  MemoryClient& waiter = sim.connect();
  sim.run(waiter, GENERATE("BLPOP jobs 0", "BLPOP a b jobs 0", "BLMOVE jobs b LEFT LEFT 0"));
  sim.dice.chance(50) ? waiter.close() : waiter.end_input();
  sim.run("RPUSH jobs a");
  CHECK(sim.run("LLEN jobs") == integer(1));
  CHECK(waiter.closed());
}

TEST_CASE("waiters are served first come, first served, across partitions") {
  Simulation sim(4, GENERATE(range(1U, 5U)));
  const std::string jobs = sim.key_in(0);
  std::vector<MemoryClient*> waiters;
  for (std::size_t i = 0; i < 6; ++i) {
    const std::string keys = i % 2 == 0 ? sim.key_in(1 + i % 3) + " " + jobs : jobs;
    sim.run(*waiters.emplace_back(&sim.connect()), "BLPOP " + keys + " 0");
  }
  CHECK(sim.run("RPUSH " + jobs + " 0 1 2 3 4 5 6") == integer(7));
  for (std::size_t i = 0; i < 6; ++i) {
    CHECK(waiters[i]->take() == Words{bulks({jobs, std::to_string(i)})});
  }
}

TEST_CASE("any way of filling a list wakes a chain of waiters in other partitions") {
  Simulation sim(4);
  const std::string source = sim.key_in(0);
  const std::string first = sim.key_in(1);
  const std::string second = sim.key_in(2);
  MemoryClient& mover = sim.connect();
  MemoryClient& taker = sim.connect();
  sim.run(mover, "BLMOVE " + first + " " + second + " LEFT LEFT 0");
  sim.run(taker, "BLPOP " + second + " 0");
  sim.run("RPUSH " + source + " parcel");
  SECTION("RENAME") { sim.run("RENAME " + source + " " + first); }
  SECTION("a transaction") {
    sim.run("MULTI");
    sim.run("RPUSH " + first + " parcel");
    sim.run("EXEC");
  }
  SECTION("a script") { sim.run("EVAL \"redis.call('RPUSH', ARGV[1], 'parcel')\" 0 " + first); }
  CHECK(mover.take() == Words{bulk("parcel")});
  CHECK(taker.take() == Words{bulks({second, "parcel"})});
}

TEST_CASE("each element is taken exactly once while pushes race timeouts") {
  Simulation sim(4, GENERATE(range(1U, 13U)));
  std::vector<MemoryClient*> waiters(6);
  for (MemoryClient*& waiter : waiters) waiter = &sim.connect();
  MemoryClient& pusher = sim.connect();
  const auto list = [&] { return " " + sim.dice.name("list", 4); };
  std::multiset<std::string> pushed;
  for (int i = 0; i < 300; ++i) {
    waiters[sim.dice.below(6)]->write("BLPOP" + list() + (i % 2 == 0 ? list() : "") + " 0.002");
    if (sim.dice.chance(60))
      pusher.write("RPUSH" + list() + " " + *pushed.insert(std::to_string(i)));
    sim.clock.advance(std::chrono::microseconds(sim.dice.below(1000)));
    for (std::size_t turns = sim.dice.below(8); turns > 0; --turns) sim.step();
  }
  sim.advance(1s);

  std::multiset<std::string> found;
  std::size_t replies = 0;
  for (MemoryClient* waiter : waiters) {
    for (const std::string& reply : waiter->take()) {
      ++replies;
      std::string_view bytes = reply;
      if (reply != null_array) found.insert(resp::read_reply(bytes).value().elements.at(1).text);
    }
  }
  for (int i = 0; i < 4; ++i) {
    const std::string reply = sim.run("LRANGE list" + std::to_string(i) + " 0 -1");
    std::string_view bytes = reply;
    const resp::Reply left = resp::read_reply(bytes).value();
    for (const resp::Reply& element : left.elements) found.insert(element.text);
  }
  CHECK(replies == 300);
  CHECK(found == pushed);
}

}  // namespace
}  // namespace mayfly::test
