#include <catch2/catch.hpp>
#include <set>

#include "store/store.h"
#include "tests/support/feed_entries.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t due_count = 1000;

/// Gives the hash "h" the fields due0, due1 and so on, and lets them fall due unreaped.
void leave_backlog(Rig& rig) {
  Words words{"HSETEX", "h", "PX", "10", "FIELDS", std::to_string(due_count)};
  for (std::size_t i = 0; i < due_count; ++i) {
    words.insert(words.end(), {"due" + std::to_string(i), "5"});
  }
  REQUIRE(rig.send(words) == integer(1));
  rig.advance(11ms);
}

std::uint64_t expired_fields(Rig& rig) {
  return rig.store().totals()[store::Count::expired_fields];
}

const Words on_some_fields{"HGET h due1",
                           "HMGET h due1 live due2",
                           "HEXISTS h due1",
                           "HSTRLEN h due1",
                           "HLEN h",
                           "HSCAN h 0 COUNT 5000",
                           "HTTL h FIELDS 2 due1 live",
                           "HSET h due1 a other due2",
                           "HSETNX h due1 a",
                           "HINCRBY h due1 1",
                           "HINCRBYFLOAT h due1 1",
                           "HDEL h due1 live",
                           "HGETDEL h FIELDS 2 due1 live",
                           "HGETEX h PERSIST FIELDS 1 due1",
                           "HEXPIRE h 100 FIELDS 2 due1 live",
                           "HPERSIST h FIELDS 1 due1",
                           "HSETEX h FNX KEEPTTL FIELDS 1 due1 a",
                           "HSETEX h NX FIELDS 1 due1 a",
                           "EXISTS h",
                           "TYPE h",
                           "TTL h",
                           "EXPIRE h 100",
                           "PERSIST h",
                           "KEYS h",
                           "SCAN 0 MATCH h"};
const Words on_all_fields{"HGETALL h", "HRANDFIELD h -3", "DEL h",       "EXPIRE h 0",
                          "SET h a",   "RENAME h other",  "COPY h other"};

TEST_CASE("a backlog of due fields is invisible, and each of them is announced once") {
  const bool with_live_field = GENERATE(false, true);
  const bool with_feed = GENERATE(false, true);
  const std::string command = GENERATE(from_range(on_some_fields), from_range(on_all_fields));
  CAPTURE(with_live_field, with_feed, command);
  Rig behind;
  Rig reaped;
  for (Rig* rig : {&behind, &reaped}) {
    if (with_feed) rig->run("FEED.CREATE f MATCH h ON hexpired");
    if (with_live_field) rig->run("HSET h live 1");
    leave_backlog(*rig);
  }
  reaped.reap();

  CHECK(behind.run(command) == reaped.run(command));
  for (const std::string look : {"EXISTS h", "HLEN h", "HMGET h due1 due2 live", "HLEN other"}) {
    CHECK(behind.run(look) == reaped.run(look));
  }
  behind.reap();
  CHECK(behind.run("DBSIZE") == reaped.run("DBSIZE"));
  CHECK(expired_fields(behind) == due_count);
  if (!with_feed) return;
  const Words fields = feed_lines(behind.run("XRANGE f - +"), {"field"});
  CHECK(fields.size() == due_count);
  CHECK(std::set(fields.begin(), fields.end()).size() == due_count);
}

TEST_CASE("a command on some fields leaves the rest of a backlog to the reaper") {
  const std::string command = GENERATE(from_range(on_some_fields));
  CAPTURE(command);
  Rig rig;
  rig.run("HSET h live 1");
  leave_backlog(rig);
  rig.run(command);
  CHECK(expired_fields(rig) <= 2);
}

TEST_CASE("a hash whose fields are all due goes in one step, and is freed in slices") {
  Rig rig(1);
  leave_backlog(rig);
  rig.record_events();
  CHECK(rig.run("HSET h due1 again") == integer(1));
  CHECK(rig.take_events() == Words{"hexpired h", "del h", "hset h"});
  CHECK(rig.store().shards()[0].graveyard.size() == 1);
}

TEST_CASE("the value in a feed's entry has no field that was due") {
  Rig rig;
  rig.run("HSET h live 1");
  leave_backlog(rig);
  rig.run("FEED.CREATE f ON hset WITHVALUES");
  rig.run("HSET h live 2");
  CHECK(feed_lines(rig.run("XRANGE f - +"), {"value"}) == Words{bulks({"live", "2"})});
}

}  // namespace
}  // namespace mayfly::test
