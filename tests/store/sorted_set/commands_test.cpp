#include <catch2/catch.hpp>
#include <set>

#include "store/heap.h"
#include "store/store.h"
#include "tests/support/rig.h"

using namespace mayfly::test;
using namespace std::chrono_literals;

namespace {

/// Adds m`first`, and so on below m`end`, each with its number as its score.
void fill(Rig& rig, const std::string& key, int first, int end) {
  Words words{"ZADD", key};
  for (int i = first; i < end; ++i) {
    words.insert(words.end(), {std::to_string(i), "m" + std::to_string(i)});
  }
  REQUIRE(rig.send(words) == integer(end - first));
}

/// The bulk strings in a reply, none of which holds a dollar sign.
Words strings_in(const std::string& reply) {
  Words strings;
  for (auto at = reply.find('$'); at != std::string::npos; at = reply.find('$', at + 1)) {
    strings.push_back(reply.substr(reply.find('\n', at) + 1, std::stoul(reply.substr(at + 1, 9))));
  }
  return strings;
}

}  // namespace

TEST_CASE("a score of -0 becomes 0") {
  Rig rig;
  fill(rig, "z", 1, GENERATE(2, 300));
  CHECK(rig.run("ZINCRBY z -0 a") == bulk("0"));
  CHECK(rig.run("ZSCORE z a") == bulk("0"));
  CHECK(strings_in(rig.run("ZUNION 1 z WEIGHTS -1 WITHSCORES")).back() == "0");
}

TEST_CASE("scores keep every bit in the packed form") {
  Rig rig;
  for (int power = 0; power < 66; ++power) {
    for (const double nudge : {-1.0, -0.5, 0.0, 1.0}) {
      for (const double sign : {-1.0, 1.0}) {
        const double score = sign * (std::ldexp(1, power) + nudge);
        rig.send({"ZADD", "z", std::to_string(score), "a"});
        REQUIRE(std::stod(strings_in(rig.run("ZSCORE z a")).at(0)) == score);
      }
    }
  }
}

TEST_CASE("a range of names among mixed scores does not depend on the set's form") {
  Rig rig;
  fill(rig, "indexed", 0, 900);
  rig.run("ZREMRANGEBYRANK indexed 120 -1");
  fill(rig, "packed", 0, 120);
  for (int i = 0; i < 120; ++i) {
    const std::string range = " [m" + std::to_string(i) + " +";
    REQUIRE(rig.run("ZLEXCOUNT indexed" + range) == rig.run("ZLEXCOUNT packed" + range));
  }
}

TEST_CASE("sums run from the smallest input to the largest, then in the order given") {
  Rig rig;
  rig.run("ZADD a 1e16 x");
  rig.run("ZADD b -1e16 x");
  rig.run("ZADD c 1 x");
  rig.run("ZADD larger 1 x 5 y");
  CHECK(rig.run("ZUNION 3 a b c WITHSCORES") == bulks({"x", "1"}));
  CHECK(rig.run("ZUNION 3 c a b WITHSCORES") == bulks({"x", "0"}));
  CHECK(rig.run("ZINTER 3 larger a b WITHSCORES") == bulks({"x", "1"}));
}

TEST_CASE("ZSCAN returns every member that stays while the set grows and shrinks") {
  Rig rig;
  fill(rig, "z", 0, 500);
  std::set<std::string> seen;
  std::string cursor = "0";
  int round = 0;
  do {
    const Words page = strings_in(rig.run("ZSCAN z " + cursor + " COUNT 20"));
    cursor = page.at(0);
    for (std::size_t i = 1; i < page.size(); i += 2) {
      REQUIRE(page[i] == "m" + page.at(i + 1));
      if (std::stoi(page[i + 1]) < 500) seen.insert(page[i]);
    }
    if (++round == 3) fill(rig, "z", 500, 8000);
    if (round == 40) rig.run("ZREMRANGEBYSCORE z 500 inf");
  } while (cursor != "0");
  CHECK(round > 40);
  CHECK(seen.size() == 500);
}

TEST_CASE("removing most of a large sorted set keeps the rest, and frees it in slices") {
  Rig rig(1);
  fill(rig, "z", 0, 5000);
  rig.run("PEXPIRE z 100");
  CHECK(rig.run("ZREMRANGEBYRANK z 2 -2") == integer(4997));
  CHECK(rig.run("ZRANGE z 0 -1") == bulks({"m0", "m1", "m4999"}));
  CHECK(rig.run("ZMSCORE z m1 m2") == "*2\r\n" + bulk("1") + null);
  CHECK(rig.run("PTTL z") == integer(100));
  CHECK(rig.store().shards()[0].graveyard.size() == 1);
}

TEST_CASE("ZRANDMEMBER reaches every member, and repeats one only for a negative count") {
  Rig rig;
  const int size = GENERATE(10, 200);
  fill(rig, "z", 0, size);
  for (const int count : {3, size - 1, -5}) {
    std::set<std::string> seen;
    for (int round = 0; round < 2500 && std::ssize(seen) < size; ++round) {
      const Words picks = strings_in(rig.run("ZRANDMEMBER z " + std::to_string(count)));
      REQUIRE(std::ssize(picks) == std::abs(count));
      if (count > 0) REQUIRE(std::set(picks.begin(), picks.end()).size() == picks.size());
      seen.insert(picks.begin(), picks.end());
    }
    CHECK(std::ssize(seen) == size);
  }
}

TEST_CASE("ZRANDMEMBER stops at the output limit") {
  Rig rig;
  rig.send({"ZADD", "z", "1", std::string(1 << 20, 'x')});
  CHECK(rig.run("ZRANDMEMBER z -1000000000000") ==
        error("ERR reply exceeds client-output-buffer-limit"));
}

TEST_CASE("a blocked pop that timed out takes nothing") {
  Rig rig;
  CHECK(rig.run("BZPOPMIN z 0.25", 2).empty());
  rig.advance(251ms);
  CHECK(rig.take_mail(2) == null_array);
  rig.run("ZADD z 1 a");
  CHECK(rig.run("ZCARD z") == integer(1));
}

TEST_CASE("a sorted set keeps its deadline as it grows, and loses it when stored over") {
  Rig rig;
  fill(rig, "z", 0, 2);
  rig.run("PEXPIRE z 100");
  fill(rig, "z", 2, 300);
  CHECK(rig.run("PTTL z") == integer(100));
  CHECK(rig.run("ZRANGESTORE z z 0 199") == integer(200));
  CHECK(rig.run("PTTL z") == integer(-1));
}

TEST_CASE("a copy of a large sorted set stands by itself") {
  Rig rig;
  fill(rig, "z", 0, 1000);
  const std::string members = rig.run("ZRANGE z 0 -1 WITHSCORES");
  rig.run("COPY z copy");
  rig.run("ZREMRANGEBYRANK z 0 -1");
  rig.reap();
  CHECK(rig.run("ZRANGE copy 0 -1 WITHSCORES") == members);
  CHECK(rig.run("ZRANK copy m700") == integer(700));
}
