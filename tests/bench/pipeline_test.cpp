#include "apps/bench/pipeline.h"

#include <catch2/catch.hpp>
#include <set>

#include "apps/bench/figures.h"

namespace mayfly::bench {
namespace {

using Catch::Contains;
using Steps = std::vector<std::string>;

/// Whether `replies`, arriving a byte at a time, complete two operations numbered from 7.
bool completes(const Steps& steps, std::string_view replies) {
  const Operation operation(steps);
  Pipeline pipeline(operation, 2);
  pipeline.prepare(7, 2);
  resp::Buffer input;
  bool complete = false;
  for (const char byte : replies) {
    REQUIRE_FALSE(complete);
    input.append({&byte, 1});
    complete = pipeline.check(input);
  }
  return complete;
}

std::set<std::string> requests(const std::string& command, std::uint64_t count) {
  const Operation operation(Steps{command, "+"});
  Pipeline pipeline(operation, 1);
  std::set<std::string> seen;
  for (std::uint64_t index = 0; index < count; ++index) seen.emplace(pipeline.prepare(index, 1));
  return seen;
}

TEST_CASE("placeholders are filled in and other braces are left alone") {
  const Operation operation(Steps{"SET {tag}{n:10} '{a:b} {n:1000000000000}'", "+"});
  CHECK(Pipeline(operation, 4).prepare(123456789012, 1) ==
        "*3\r\n$3\r\nSET\r\n$17\r\n{tag}000000000002\r\n$18\r\n{a:b} 123456789012\r\n");
}

TEST_CASE("a short placeholder has eight digits") {
  CHECK(*requests("GET k{n:10:8}", 8).rbegin() == "*2\r\n$3\r\nGET\r\n$9\r\nk00000007\r\n");
  CHECK_THROWS_AS(requests("GET {n:100000001:8}", 1), std::invalid_argument);
}

TEST_CASE("a filler stands for that many bytes, in requests and in replies") {
  const Steps steps{"ECHO {bytes:3}{n:10}{bytes:1}", R"($16\r\n{bytes:3}{n:10}v\r\n)"};
  CHECK(requests(steps[0], 1) ==
        std::set<std::string>{"*2\r\n$4\r\nECHO\r\n$16\r\nvvv000000000000v\r\n"});
  CHECK(completes(steps, "$16\r\nvvv000000000007v\r\n$16\r\nvvv000000000008v\r\n"));
}

TEST_CASE("every order covers its range, and only equal names move together") {
  const auto all = requests("GET {n:100}", 100);
  CHECK(all.size() == 100);
  CHECK(requests("GET {each:100}", 100) == all);
  CHECK(requests("GET {k:100}", 3000) == all);
  CHECK(requests("MGET {a:10} {a:10}", 3000).size() == 10);
  CHECK(requests("MGET {a:10} {b:10}", 3000).size() == 100);
}

TEST_CASE("a reply must be the one that belongs to its request") {
  const Steps get{"GET {n:100}", R"($14\r\n?:{n:100}\r\n)"};
  CHECK(completes(get, "$14\r\na:000000000007\r\n$14\r\nb:000000000008\r\n"));
  CHECK_FALSE(completes(get, "$14\r\na:000000000007\r\n"));
  CHECK_THROWS_WITH(completes(get, "$14\r\na:000000000008\r\n"), Contains("000000000007"));
  CHECK_THROWS_WITH(completes(get, "$-1\r\n"), Contains("got \"$-"));
}

TEST_CASE("a reply known only by its start is read to its end, and may hide no error") {
  const Steps steps{"MULTI", R"(+OK\r\n)", "EXEC", R"(*2\r\n:)"};
  CHECK(completes(steps, "+OK\r\n*2\r\n:1\r\n*1\r\n$1\r\na\r\n+OK\r\n*2\r\n:22\r\n:0\r\n"));
  CHECK_THROWS_WITH(completes(steps, "+OK\r\n*2\r\n:1\r\n-ERR no\r\n"), Contains("ERR no"));
}

TEST_CASE("steps that make no sense are refused") {
  for (const Steps& steps :
       {Steps{"PING"}, Steps{"", "+"}, Steps{"GET 'a", "+"}, Steps{"PING", ""},
        Steps{"PING", R"(PONG\r\n)"}, Steps{"PING", R"(+a\r\n+b\r\n)"}, Steps{"GET {k:0}", "$"}}) {
    CAPTURE(steps);
    CHECK_THROWS_AS(Operation(steps), std::invalid_argument);
  }
}

TEST_CASE("percentiles are by nearest rank") {
  std::vector<double> samples;
  for (int value = 200; value > 0; --value) samples.push_back(value);
  Figures figures;
  add_latencies(figures, samples);
  CHECK(figures == Figures{{"p50_ms", 100}, {"p99_ms", 198}, {"worst_ms", 200}});
}

}  // namespace
}  // namespace mayfly::bench
