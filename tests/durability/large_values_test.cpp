#include <catch2/catch.hpp>

#include "store/shard/capture.h"
#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;

/// Runs a command for each `i` from 1 to `count`. Its words are in Lua.
void repeat(Stored& server, int count, const std::string& words) {
  const std::string script = "for i = 1, ARGV[1] do redis.call(" + words + ") end";
  REQUIRE(server.send({"EVAL", script, "0", std::to_string(count)}) == null);
}

bool is_amid_snapshot(Stored& server) {
  const auto& capture = server.store().shards()[0].capture;
  return capture != nullptr && !capture->output.empty();
}

void begin_snapshot(Stored& server) {
  server.connect().write("BGSAVE");
  for (int turn = 0; turn < 10'000 && !is_amid_snapshot(server); ++turn) server.step();
}

TEST_CASE("a snapshot writes a large collection in slices, as it was when the snapshot began") {
  using Kind = std::pair<std::string, std::string>;
  const auto [add, read] = GENERATE(
      Kind("'RPUSH', 'big', i", "LLEN big"), Kind("'SADD', 'big', 'm' .. i", "SCARD big"),
      Kind("'ZADD', 'big', i % 7, i", "ZCARD big"), Kind("'HSET', 'big', i, i", "HLEN big"),
      Kind("'XADD', 'big', '*', 'f', i", "XLEN big"));
  const std::string meanwhile = GENERATE("PING", "DEL big", "RENAME big other", "FLUSHALL", "add");
  CAPTURE(add, meanwhile);
  constexpr int members = 8000;
  Stored server(1, 1, "appendonly no");
  repeat(server, members, add);
  if (read == "XLEN big") {
    server.run("XGROUP CREATE big g 0");
    server.run("XREADGROUP GROUP g ann COUNT 3 STREAMS big >");
  }
  const std::string before = server.describe();

  MemoryClient& client = server.connect();
  begin_snapshot(server);
  client.write(read);
  Words replies;
  while ((replies = client.take()).empty()) server.step();
  CHECK(replies == Words{integer(members)});
  REQUIRE(is_amid_snapshot(server));
  const Words adding{"EVAL", "local i = 0 redis.call(" + add + ")", "0"};
  client.write_words(meanwhile == "add" ? adding : words_of(meanwhile));
  server.settle();
  server.restart(2);
  CHECK((server.describe() == before));
}

TEST_CASE("a key that changes while a snapshot is amid a packed list is saved as it was") {
  const std::string meanwhile = GENERATE("INCR other", "DEL other");
  CAPTURE(meanwhile);
  Stored server(1, 1, "appendonly no");
  server.run("SET other 1");
  repeat(server, 8000, "'RPUSH', 'packed', 1");
  const std::string before = server.describe();

  MemoryClient& client = server.connect();
  begin_snapshot(server);
  REQUIRE(is_amid_snapshot(server));
  client.write(meanwhile);
  server.settle();
  server.restart(2);
  CHECK((server.describe() == before));
}

TEST_CASE("writes amid a backlog of due fields come back from the log") {
  const bool with_live_field = GENERATE(false, true);
  const bool with_feed = GENERATE(false, true);
  Stored server;
  if (with_feed) server.run("FEED.CREATE f ON hexpired,hincrby,del WITHVALUES");
  if (with_live_field) server.run("HSET h live 1");
  repeat(server, 300, "'HSETEX', 'h', 'PX', 10, 'FIELDS', 1, i, 5");
  server.clock.advance(11ms);
  CHECK(server.run("HINCRBY h 299 1") == integer(1));
  server.advance(5ms);
  const std::string before = server.describe();
  server.restart(3);
  CHECK(server.describe() == before);
}

}  // namespace
}  // namespace mayfly::test
