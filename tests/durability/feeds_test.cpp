#include <catch2/catch.hpp>

#include "tests/durability/stored.h"
#include "tests/support/feed_entries.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

/// Places orders that soon expire while the power fails again and again. A transaction lists each
/// order in `placed`, so that list says which of them recovery kept.
class Shop {
 public:
  Shop(std::size_t cores, std::uint64_t seed) : cores_(cores), server_(cores, seed) {
    server_.run("FEED.CREATE f MATCH order:* ON set,expired,hexpired WITHVALUES");
  }

  void trade_until_power_cut() {
    Dice& dice = server_.dice;
    server_.send(add_ballast(2000));
    const std::array clients{&server_.connect(), &server_.connect(), &server_.connect()};
    MemoryClient& reader = server_.connect();
    server_.folder->halt_after(dice.below(150));
    for (int turn = 0; turn < 3000 && !server_.folder->halted(); ++turn) {
      if (dice.chance(15)) place_order(*clients.at(dice.below(clients.size())));
      if (dice.chance(1)) server_.connect().write("BGSAVE");
      if (dice.chance(3)) reader.write("XREVRANGE f + - COUNT 3");
      if (dice.chance(5)) server_.clock.advance(1ms);
      server_.step();
    }
    for (const std::string& reply : reader.take()) {
      if (reply.starts_with("-MISCONF")) continue;
      for (const FeedEntry& entry : feed_entries(reply)) shown_.push_back(entry);
    }
    server_.cut_power();
    server_.clock.advance(1ms * dice.below(30));
    server_.restart(dice.chance(70) ? cores_ : 1 + dice.below(4));
  }

  void check_feed() {
    server_.advance(50ms, 10ms);
    std::map<std::string, FeedEntry> by_id;
    std::map<std::string, Words> found;
    for (const FeedEntry& entry : feed_entries(server_.run("XRANGE f - +"))) {
      by_id[entry.at("id")] = entry;
      const bool is_set = entry.at("event") == "set";
      found[entry.at("key")].push_back(entry.at("event") + " " + entry.at("value") +
                                       (is_set ? "" : " " + entry.at("time")));
    }
    std::map<std::string, Words> expected;
    const std::string placed = server_.run("LRANGE placed 0 -1");
    std::string_view rest = placed;
    const resp::Reply keys = resp::read_reply(rest).value();
    for (const resp::Reply& key : keys.elements) expected[key.text] = due_.at(key.text);
    CHECK(expected.size() > 50);
    CHECK(shown_.size() > 10);
    REQUIRE(found.size() == expected.size());
    for (const auto& [key, events] : expected) REQUIRE(found[key] == events);
    for (const FeedEntry& entry : shown_) REQUIRE(by_id[entry.at("id")] == entry);
  }

 private:
  void place_order(MemoryClient& client) {
    const std::string key = "order:" + std::to_string(due_.size());
    const std::string value = "unpaid" + std::to_string(due_.size());
    // Far enough ahead that it is still to come when the write runs.
    const std::string deadline =
        std::to_string(store::unix_millis(server_.now()) + server_.dice.between(20, 40));
    client.write("MULTI");
    if (server_.dice.chance(70)) {
      client.write_words({"SET", key, value, "PXAT", deadline});
      due_[key] = {"set " + value, "expired " + value + " " + deadline};
    } else {
      client.write_words({"HSETEX", key, "PXAT", deadline, "FIELDS", "1", "state", value});
      due_[key] = {"hexpired " + value + " " + deadline};
    }
    client.write_words({"RPUSH", "placed", key});
    client.write("EXEC");
  }

  std::size_t cores_;
  Stored server_;
  /// The entries that each order should give rise to.
  std::map<std::string, Words> due_;
  std::vector<FeedEntry> shown_;
};

TEST_CASE("through power cuts, a feed has each surviving event once and keeps what it showed") {
  const std::size_t cores = GENERATE(1U, 4U);
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(cores, seed);
    Shop shop(cores, seed);
    for (int life = 0; life < 10; ++life) shop.trade_until_power_cut();
    shop.check_feed();
  }
}

TEST_CASE("feeds of every kind of write come back as they were, at any thread count") {
  const Words definitions{"ON all,new WITHVALUES MAXLEN 150", "ON expired,hexpired,del WITHVALUES",
                          "ON all MATCH [hs]* KEEP MAXLEN 20"};
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    Stored server(1 + seed % 4, seed);
    const auto describe = [&] {
      // The first look expires what is due, and so adds to the feeds.
      server.describe();
      return server.describe() + server.run("FEED.LIST") + server.run("FEED.INFO x0");
    };
    for (int life = 0; life < 5; ++life) {
      CAPTURE(seed, life);
      const std::array clients{&server.connect(), &server.connect()};
      for (int burst = 0; burst < 30; ++burst) {
        Dice& dice = server.dice;
        Workload workload(dice, server.now(), false);
        clients[0]->write("FEED.CREATE " + dice.pick({"x0", "x0", "f", "s0"}) + " " +
                          dice.pick(definitions));
        if (dice.chance(30)) server.connect().write_words(workload.blocking_write());
        if (burst == 20 && life % 2 == 1) server.connect().write("BGSAVE");
        for (std::size_t step = 0; step < 10; ++step) {
          for (const Words& request : workload.step()) clients.at(step % 2)->write_words(request);
        }
        server.settle();
        server.clock.advance(10ms);
      }
      const std::string live = describe();
      server.cut_power();
      server.restart(1 + server.dice.below(4));
      REQUIRE(describe() == live);
    }
  }
}

TEST_CASE("an event whose delivery never reached the log is delivered at the next start") {
  const auto load = GENERATE(Simulation::Load::at_once, Simulation::Load::while_serving);
  Stored server(4);
  server.run("FEED.CREATE f ON set");
  // As if a core had asked for one, and then stalled.
  server.engine().delivery_asked = true;
  const std::string set_at = std::to_string(store::unix_millis(server.now()));
  server.connect().write("SET k 1");
  server.settle();
  server.advance(1ms);
  REQUIRE(server.run("XLEN f") == integer(0));

  server.cut_power();
  server.restart(2, load);
  server.settle();
  const std::string entries = server.run("XRANGE f - +");
  CHECK(feed_lines(entries, {"key", "time"}) == Words{"k " + set_at});
  server.cut_power();
  server.clock.advance(1s);
  server.restart(1);
  server.settle();
  CHECK(server.run("XRANGE f - +") == entries);
}

}  // namespace
}  // namespace mayfly::test
