#include <catch2/catch.hpp>

#include "tests/soak/feed_record.h"
#include "tests/soak/gauge.h"
#include "tests/soak/linearizability.h"

namespace mayfly::test::soak {
namespace {

Operation answered(const std::string& line, Micros sent, Micros ended, const std::string& reply) {
  return {{words_of(line)}, sent, ended, words_of(reply)};
}

Operation unanswered(const std::string& line, Micros sent, Micros ended) {
  return {{words_of(line)}, sent, ended};
}

bool is_linearizable(const History& history) {
  try {
    linearize({}, history);
    return true;
  } catch (const Fault&) {
    return false;
  }
}

TEST_CASE("a read may miss a write only while that is under way") {
  const Operation write = answered("SET a 1", 10, 20, "OK");
  CHECK(is_linearizable({{write}, {answered("GET a", 15, 25, "nil")}}));
  CHECK(is_linearizable({{write}, {answered("GET a", 5, 15, "1")}}));
  CHECK_FALSE(is_linearizable({{write}, {answered("GET a", 21, 25, "nil")}}));
  CHECK_FALSE(is_linearizable({{write}, {answered("GET a", 5, 9, "1")}}));
  CHECK_FALSE(is_linearizable(
      {{write}, {answered("GET a", 11, 12, "1")}, {answered("GET a", 13, 14, "nil")}}));
}

TEST_CASE("the search goes back on an order that a later read rules out") {
  for (const char* seen : {"1", "2"}) {
    CHECK(is_linearizable({{answered("SET a 1", 0, 10, "OK")},
                           {answered("SET a 2", 0, 11, "OK"), answered("GET a", 20, 21, seen)}}));
  }
}

TEST_CASE("a lost update, a torn write, a double pop and a reordered pipeline are found") {
  CHECK_FALSE(is_linearizable({{answered("INCR a", 0, 9, "1")}, {answered("INCR a", 0, 9, "1")}}));
  CHECK_FALSE(is_linearizable(
      {{answered("MSET a 1 b 1", 0, 9, "OK")}, {answered("MGET a b", 0, 9, "1 nil")}}));
  CHECK_FALSE(is_linearizable({{answered("RPUSH l 7", 0, 9, "1"), answered("LPOP l", 0, 9, "7")},
                               {answered("BLPOP l m 1", 0, 9, "l 7")}}));
  CHECK_FALSE(is_linearizable({{answered("INCR a", 0, 9, "2"), answered("INCR a", 0, 9, "1")}}));
}

TEST_CASE("of a pipeline with an unknown outcome, a beginning runs, once and in its time") {
  const std::vector lost{unanswered("INCR a", 0, 10), unanswered("INCR b", 0, 10)};
  const auto may_leave = [&](const std::string& values) {
    return is_linearizable({lost, {answered("MGET a b", 20, 21, values)}});
  };
  CHECK(may_leave("nil nil"));
  CHECK(may_leave("1 nil"));
  CHECK(may_leave("1 1"));
  CHECK_FALSE(may_leave("nil 1"));
  CHECK_FALSE(may_leave("2 1"));
  CHECK_FALSE(
      is_linearizable({lost, {answered("GET a", 11, 12, "nil"), answered("GET a", 13, 14, "1")}}));
}

TEST_CASE("a key may go neither before its deadline nor after it") {
  const auto may_show = [](Micros time, const std::string& value) {
    return is_linearizable({{answered("SET a 1", 0, 1, "OK"), answered("PEXPIREAT a 5", 2, 3, "1"),
                             answered("GET a", time, time, value)},
                            {answered("@time 6", 6000, 6000, "")}});
  };
  CHECK(may_show(5999, "1"));
  CHECK(may_show(6001, "nil"));
  CHECK_FALSE(may_show(5999, "nil"));
  CHECK_FALSE(may_show(6001, "1"));
}

TEST_CASE("each way for a feed to go wrong is found") {
  FeedRecord record{.promised = {"set a"},
                    .happened = {"set a", "set b"},
                    .entries = {{"1-0", "set a"}, {"2-0", "set b"}},
                    .delivered = {{"1-0", "set a"}},
                    .acknowledged_ids = {"1-0"},
                    .pending_ids = {"2-0"}};
  CHECK_NOTHROW(record.check());
  const auto finds = [&](const std::string& complaint, void (*doctor)(FeedRecord&)) {
    FeedRecord doctored = record;
    doctor(doctored);
    CHECK_THROWS_WITH(doctored.check(), Catch::Contains(complaint));
  };
  finds("was lost", [](FeedRecord& r) { r.promised.emplace_back("set c"); });
  finds("lacks", [](FeedRecord& r) { r.entries.erase("2-0"); });
  finds("too many", [](FeedRecord& r) { r.entries["3-0"] = "set a"; });
  finds("changed", [](FeedRecord& r) { r.delivered[0].first = "2-0"; });
  finds("twice", [](FeedRecord& r) { r.delivered.emplace_back("1-0", "set a"); });
  finds("is pending", [](FeedRecord& r) { r.pending_ids.emplace_back("1-0"); });
  finds("passed over", [](FeedRecord& r) { r.pending_ids.clear(); });
}

TEST_CASE("steady growth is a leak, and warm-up or a peak is not") {
  CHECK_THROWS_AS((Gauge{"memory", 10, {100, 106, 112, 118, 124, 130}}.check()), Fault);
  CHECK_NOTHROW(Gauge{"memory", 10, {10, 50, 100, 104, 900, 102}}.check());
}

}  // namespace
}  // namespace mayfly::test::soak
