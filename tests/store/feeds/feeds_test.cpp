#include <catch2/catch.hpp>

#include "store/feeds/feed_value.h"
#include "store/glob.h"
#include "store/store.h"
#include "tests/support/dice.h"
#include "tests/support/feed_entries.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Matchers::Contains;

/// Makes the test run twice: on one partition and on four.
class FeedRig : public Rig {
 public:
  FeedRig() : Rig(GENERATE(1U, 4U)) {}

  /// Sends the lines as one pipeline, in which none may fail.
  void all(const Words& lines) {
    std::vector<Words> requests;
    for (const std::string& line : lines) requests.push_back(words_of(line));
    const std::string replies = "\n" + pipeline(requests);
    REQUIRE_THAT(replies, !Contains("\n-"));
  }
  Words lines(const std::string& feed = "f",
              const Words& names = {"event", "key", "field", "value"}) {
    return feed_lines(run("XRANGE " + feed + " - +"), names);
  }
  Words keys(const std::string& feed = "f") { return lines(feed, {"key"}); }
  std::int64_t count(const std::string& name) {
    const std::string info = run("FEED.INFO f");
    return std::stoll(info.substr(info.find(bulk(name) + ":") + bulk(name).size() + 1));
  }
  std::string in(store::Millis time) { return std::to_string(store::unix_millis(now() + time)); }
  /// The ID of one of the entries that came at this instant.
  std::string id(int sequence) { return in(0ms) + "-" + std::to_string(sequence); }
};

TEST_CASE("a blocked worker gets an expiry with its deadline and value") {
  FeedRig rig;
  rig.all({"FEED.CREATE timeouts MATCH order:* ON expired WITHVALUES",
           "XGROUP CREATE timeouts workers 0", "SET order:17 unpaid EX 900", "SET other x EX 1"});
  const std::string deadline = rig.in(900s);
  CHECK(rig.run("XREADGROUP GROUP workers w1 BLOCK 0 STREAMS timeouts >", 2).empty());
  rig.advance(901s);
  rig.reap();
  CHECK(rig.take_mail(2) == "*1\r\n*2\r\n" + bulk("timeouts") + "*1\r\n*2\r\n" + bulk(rig.id(0)) +
                                bulks({"event", "expired", "key", "order:17", "type", "string",
                                       "time", deadline, "value", "unpaid"}));
}

TEST_CASE("by default a feed has every expiry of its database, whoever finds it, once") {
  FeedRig rig;
  rig.all({"FEED.CREATE f", "SET read 1 PX 5", "SET written 1 PX 5", "SET reaped 1 PX 5",
           "SET told 1", "SELECT 1", "SET elsewhere 1 PX 5", "SELECT 0"});
  rig.advance(6ms);
  rig.all({"GET read", "SET written 2", "EXPIRE told -1"});
  rig.reap();
  CHECK(rig.lines() == Words{"expired read", "expired written", "expired told", "expired reaped"});
}

TEST_CASE("entries follow the order of requests, and expiries precede the write that found them") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON all", "SET {t}b 1 PX 5"});
  rig.advance(6ms);
  Words requests{"MSET {t}a 1 {t}b 2"};
  Words expected{"set {t}b", "expire {t}b", "expired {t}b", "set {t}a", "set {t}b"};
  for (int i = 0; i < 50; ++i) {
    const std::string key = "k" + std::to_string(i);
    requests.push_back("SET " + key + " 1");
    expected.push_back("set " + key);
    if (i != 25) continue;
    requests.emplace_back("RENAME k1 k2");
    expected.insert(expected.end(), {"rename_from k1", "rename_to k2"});
  }
  rig.all(requests);
  CHECK(rig.lines() == expected);
}

TEST_CASE("the value is the new one, or the last if the event removed it") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON all,new WITHVALUES", "SET s a", "APPEND s b", "RENAME s t", "DEL t",
           "ZADD z 1 m", "ZPOPMIN z", "SADD e m", "SPOP e"});
  const std::string empty = bulks({});
  const std::string scored = bulks({"m", "1"});
  CHECK(rig.lines() == Words{"new s a", "set s a", "append s ab", "rename_from s ab", "new t ab",
                             "rename_to t ab", "del t ab", "new z " + scored, "zadd z " + scored,
                             "zpopmin z " + empty, "del z " + empty, "new e " + bulks({"m"}),
                             "sadd e " + bulks({"m"}), "spop e " + empty, "del e " + empty});
}

TEST_CASE("a collection's value is a RESP array, sorted if it has no order of its own") {
  FeedRig rig;
  const std::string odd = std::string("\0\r\n\xff", 4) + std::string(GENERATE(0U, 100U), 'x');
  rig.pipeline({{"RPUSH", "l", "b", odd, "7"},
                {"SADD", "e", "b", odd, "7"},
                {"HSET", "h", "b", odd, "a", "7"},
                {"ZADD", "z", "2.5", "b", "-inf", odd},
                {"XADD", "x", "1-1", "a", odd}});
  rig.all({"FEED.CREATE f ON del WITHVALUES", "DEL l e h z x"});
  CHECK(rig.lines("f", {"type", "value"}) ==
        Words{"list " + bulks({"b", odd, "7"}), "set " + bulks({odd, "7", "b"}),
              "hash " + bulks({"a", "7", "b", odd}), "zset " + bulks({odd, "-inf", "b", "2.5"}),
              "stream *1\r\n*2\r\n" + bulk("1-1") + bulks({"a", odd})});
}

TEST_CASE("a collection past the size limit has no value rather than part of one") {
  Rig rig(1);
  rig.send({GENERATE("RPUSH", "SADD", "HSET", "ZADD"), "k", "1", std::string(100, 'x')});
  store::Effects effects;
  store::Workspace workspace(rig.store(), {}, rig.store().all_partitions(), {}, effects);
  CHECK(store::FeedValue(workspace.find({}, "k"), {}, 200).bytes());
  CHECK_FALSE(store::FeedValue(workspace.find({}, "k"), {}, 100).bytes());
}

TEST_CASE("each hash field that expires has an entry with its own value and deadline") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON hexpired,del WITHVALUES", "HSET h a 1 b 2 c 3 d 4",
           "HPEXPIRE h 20 FIELDS 1 a", "HPEXPIRE h 10 FIELDS 1 b", "HEXPIRE h 0 FIELDS 2 c absent",
           "HGETEX h PXAT 1 FIELDS 1 d", "HSETEX h PXAT 1 FIELDS 1 e 5"});
  const std::string now = rig.in(0ms) + " ";
  const Words expected{now + "c 3",           now + "d 4",           now + "e 5",
                       rig.in(10ms) + " b 2", rig.in(20ms) + " a 1", rig.in(30ms) + " *0\r\n"};
  rig.advance(30ms);
  rig.reap();
  CHECK(rig.lines("f", {"time", "field", "value"}) == expected);
}

TEST_CASE("each of many feeds gets just the keys that its pattern matches") {
  FeedRig rig;
  Dice dice(1);
  const auto text = [&](const Words& parts) {
    std::string joined;
    for (auto left = dice.below(5); left > 0; --left) joined += dice.pick(parts);
    return joined;
  };
  Words patterns;
  for (int i = 0; i < 150; ++i) {
    patterns.push_back(text({"a", "b", "a", "b", "*", "*", "?", "[ab]", "[", "\\", "]"}));
    rig.send({"FEED.CREATE", "f" + std::to_string(i), "MATCH", patterns.back(), "ON",
              i % 3 == 0 ? "del" : "set"});
  }
  Words keys;
  for (int i = 0; i < 200; ++i) {
    rig.send({"SET", keys.emplace_back(text({"a", "b", "a", "b", "*", "]"})), "1"});
  }
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    Words expected = i % 3 == 0 ? Words() : keys;
    std::erase_if(expected,
                  [&](const auto& key) { return !store::glob_matches(patterns[i], key); });
    CAPTURE(patterns[i]);
    REQUIRE(rig.keys("f" + std::to_string(i)) == expected);
  }
}

TEST_CASE("a feed's own changes feed nothing") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON all,new", "FEED.CREATE g ON all", "SET k 1", "XGROUP CREATE g w 0",
           "XREADGROUP GROUP w c STREAMS g >", "XTRIM g MAXLEN 0", "EXPIRE g 100", "DEL g"});
  CHECK(rig.lines() == Words{"new k", "set k"});
}

TEST_CASE("repeating a definition succeeds, and a different one is refused") {
  FeedRig rig;
  rig.all({"FEED.CREATE f MATCH k* ON set,del MAXLEN 5", "SET k 1",
           "feed.create f maxlen 5 on DEL,set match k*"});
  for (const std::string other :
       {"MATCH j* ON set,del MAXLEN 5", "MATCH k* ON set MAXLEN 5", "MATCH k* ON set,del",
        "MATCH k* ON set,del MAXLEN 5 KEEP", "MATCH k* ON set,del MAXLEN 5 WITHVALUES"}) {
    CHECK_THAT(rig.run("FEED.CREATE f " + other), Contains("different definition"));
  }
  std::string info = "*20\r\n" + bulk("match") + bulk("k*") + bulk("on") + bulk("del,set");
  const std::pair<const char*, int> counts[] = {{"withvalues", 0}, {"maxlen", 5}, {"keep", 0},
                                                {"added", 1},      {"length", 1}, {"backlog", 1},
                                                {"dropped", 0},    {"groups", 0}};
  for (const auto& [name, count] : counts) info += bulk(name) + integer(count);
  CHECK(rig.run("FEED.INFO f") == info);
}

TEST_CASE("a bad definition names its cause and creates nothing") {
  FeedRig rig;
  rig.all({"SET text 1", "XADD full 18446744073709551615-5 a 1"});
  const std::pair<std::string, std::string> cases[] = {
      {"f ON set,exipred", "unknown event 'exipred'"},
      {"f ON set,", "unknown event ''"},
      {"f ON keymiss", "keymiss"},
      {"f WITHVALUE", "unknown option 'WITHVALUE'"},
      {"f MATCH", "MATCH option needs a value"},
      {"f MATCH a MATCH b", "one MATCH"},
      {"f MATCH " + std::string(1025, 'a'), "at most 1024 bytes"},
      {"f MAXLEN 0", "MAXLEN must be a positive"},
      {"text", "WRONGTYPE"},
      {"full", "last possible ID"}};
  for (const auto& [rest, cause] : cases)
    CHECK_THAT(rig.run("FEED.CREATE " + rest), Contains(cause));
  CHECK(rig.run("FEED.INFO f") == error("ERR no such feed"));
  CHECK(rig.run("FEED.LIST") == bulks({}));
  CHECK(rig.run("DBSIZE") == integer(2));
}

TEST_CASE("there may be 1,024 feeds at a time") {
  FeedRig rig;
  for (int i = 0; i < 1024; ++i) REQUIRE(rig.run("FEED.CREATE f" + std::to_string(i)) == ok);
  CHECK(rig.run("FEED.CREATE more") == error("ERR too many feeds: the limit is 1024"));
  rig.all({"FEED.CREATE f1", "DEL f1", "FEED.CREATE more"});
}

TEST_CASE("a feed has the events between its creation and its drop, and can go on later") {
  FeedRig rig;
  rig.all({"SET a 1", "FEED.CREATE f ON set", "SET b 1", "FEED.DROP f", "SET c 1"});
  CHECK(rig.run("FEED.DROP f") == integer(0));
  CHECK(rig.run("FEED.LIST") == bulks({}));
  rig.all({"MULTI", "SET d 1", "FEED.CREATE f ON set", "SET e 1", "EXEC"});
  CHECK(rig.keys() == Words{"b", "e"});
}

TEST_CASE("a feed ends with its key") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set", "XADD plain * a 1", "SADD members 1"});
  const std::string ending = GENERATE("DEL f", "SET f 1", "SUNIONSTORE f members", "RENAME plain f",
                                      "COPY plain f REPLACE", "PEXPIRE f 5", "EXPIRE f 0",
                                      "FLUSHDB", "FLUSHALL", "RENAME f g", "MOVE f 1");
  CAPTURE(ending);
  rig.all({"SET before 1", ending});
  rig.advance(6ms);
  rig.all({"SET after 1"});
  CHECK(rig.run("FEED.LIST") == bulks({}));
  CHECK_THAT(rig.run("XRANGE f - +"), !Contains("after"));
  CHECK(rig.store().feeds.empty());
  rig.all({"DEL f", "FEED.CREATE f ON set", "SET again 1"});
  CHECK(rig.keys() == Words{"again"});
}

TEST_CASE("a renamed or moved feed is a plain stream with every event up to then") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON all", "SET a 1"});
  rig.all({"SET b 1", "RENAME f g", "SET c 1", "MOVE g 1", "SELECT 1", "SET d 1"});
  CHECK(rig.keys("g") == Words{"a", "b"});
  CHECK(rig.run("FEED.LIST") == bulks({}));
  rig.all({"XADD g * mine 1"});
}

TEST_CASE("SWAPDB takes a feed along with its keys, and COPY makes a plain stream") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set", "SET a 1", "SWAPDB 0 1", "SET b 1", "SELECT 1", "COPY f copy",
           "SET c 1"});
  CHECK(rig.keys() == Words{"a", "c"});
  CHECK(rig.keys("copy") == Words{"a"});
  CHECK(rig.run("FEED.LIST") == bulks({"f"}));
  CHECK(rig.run("FEED.LIST", 2) == bulks({}));
}

TEST_CASE("an entry goes once every group has acknowledged it, in whatever order") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set", "MSET a 1 b 1 c 1 d 1"});
  rig.all({"XGROUP CREATE f one 0", "XGROUP CREATE f two 0", "XREADGROUP GROUP one w STREAMS f >",
           "XACK f one " + rig.id(1) + " " + rig.id(2) + " " + rig.id(3)});
  CHECK(rig.count("backlog") == 4);
  rig.all({"XREADGROUP GROUP two w NOACK COUNT 2 STREAMS f >"});
  CHECK(rig.keys() == Words{"a", "c", "d"});
  rig.all({"XREADGROUP GROUP two w STREAMS f >", "XACK f two " + rig.id(3)});
  CHECK(rig.keys() == Words{"a", "c"});
  rig.all({"XGROUP DESTROY f two"});
  CHECK(rig.keys() == Words{"a"});
  rig.all({"XACK f one " + rig.id(0)});
  CHECK(rig.count("length") == 0);
  CHECK(rig.count("added") == 4);
  CHECK(rig.count("dropped") == 0);
}

TEST_CASE("KEEP retains acknowledged entries, and MAXLEN counts what it drops") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set KEEP MAXLEN 3", "XGROUP CREATE f g 0", "MSET a 1 b 1 c 1"});
  rig.all({"XREADGROUP GROUP g w COUNT 2 STREAMS f >", "XACK f g " + rig.id(1)});
  CHECK(rig.keys() == Words{"a", "b", "c"});
  CHECK(rig.count("backlog") == 2);
  rig.all({"MSET d 1 e 1"});
  CHECK(rig.keys() == Words{"c", "d", "e"});
  CHECK(rig.count("dropped") == 2);
}

TEST_CASE("no stream command makes a feed lose events unasked") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set", "XGROUP CREATE f g 99999999999999999"});
  CHECK_THAT(rig.run("XADD f * a 1"), Contains("is a feed"));
  CHECK_THAT(rig.run("XSETID f 18446744073709551615-18446744073709551615"), Contains("is a feed"));
  rig.all({GENERATE("PING", "XGROUP SETID f g +", "XCLAIM f g w 0 1-1 LASTID 99999999999999999")});
  rig.all({"SET a 1"});
  CHECK_THAT(rig.run("XREADGROUP GROUP g w STREAMS f >"), Contains(bulk("a")));
  CHECK_THAT(rig.run("XGROUP DELCONSUMER f g w"), Contains("claim or acknowledge"));
  rig.all({"XTRIM f MAXLEN 0", "SET b 1"});
  CHECK(rig.keys() == Words{"b"});
}

TEST_CASE("a feed with healthy workers takes no more memory as time goes on") {
  FeedRig rig;
  rig.all({"FEED.CREATE f ON set WITHVALUES", "XGROUP CREATE f g 0"});
  const std::size_t before = rig.store().used_memory();
  for (int i = 0; i < 1000; ++i) {
    rig.send({"SET", "k", std::string(1000, 'v')});
    rig.all({"XREADGROUP GROUP g w STREAMS f >", "XACK f g " + rig.id(i)});
  }
  CHECK(rig.store().used_memory() < before + 50'000);
}

TEST_CASE("at the memory limit writes are refused, but a feed still fills and drains") {
  FeedRig rig;
  rig.all({"FEED.CREATE f WITHVALUES", "XGROUP CREATE f g 0", "SET a 1 PX 5", "SET b 2 PX 5",
           "CONFIG SET maxmemory 1"});
  CHECK_THAT(rig.run("SET c 1"), Contains("OOM"));
  rig.advance(6ms);
  rig.reap();
  CHECK(rig.count("backlog") == 2);
  rig.all({"FEED.CREATE f WITHVALUES", "XREADGROUP GROUP g w STREAMS f >", "XAUTOCLAIM f g v 0 0",
           "XACK f g " + rig.id(0), "XTRIM f MAXLEN 0"});
  CHECK(rig.count("length") == 0);
}

TEST_CASE("a feed is never evicted, and eviction stops when the feed keeps all that it frees") {
  FeedRig rig;
  const bool with_values = GENERATE(false, true);
  rig.all({"FEED.CREATE f ON evicted" + std::string(with_values ? " WITHVALUES" : "")});
  const std::size_t limit = rig.store().used_memory() + 1'000'000;
  rig.all({"CONFIG SET maxmemory-policy allkeys-lru maxmemory " + std::to_string(limit)});
  std::int64_t written = 0;
  for (int i = 0; i < 4000; ++i) {
    written += rig.send({"SET", "k" + std::to_string(i), std::string(990, 'v')}) == ok;
    rig.advance(100ms);
  }
  CHECK((with_values ? written < 1100 : written == 4000));
  CHECK(rig.store().used_memory() < limit + 100'000);
  CHECK(rig.run("DBSIZE") == integer(written - rig.count("length") + 1));
  CHECK(rig.count("length") < written - 250);
}

}  // namespace
}  // namespace mayfly::test
