#include <catch2/catch.hpp>

#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Catch::StartsWith;

TEST_CASE("nothing shows a change before it is on disk, and other reads do not wait") {
  const std::string write = GENERATE("SET key new", "DEL key", "RENAME key other", "FLUSHALL",
                                     "SWAPDB 0 1", "EVAL \"redis.call('DEL', 'key')\" 0");
  CAPTURE(write);
  Stored server(3, 1, "notify-keyspace-events KEA");
  server.run("SET key old");
  server.run("SET bystander 1");
  MemoryClient& listener = server.listener("PSUBSCRIBE *");

  server.disk_stalled = true;
  std::vector<MemoryClient*> waiting;
  for (const std::string& request :
       {write,
        {"GET key"},
        {"MGET bystander key"},
        {"EXISTS key"},
        {"SETNX key 1"},
        {"DBSIZE"},
        {"KEYS *"},
        {"SCAN 0"},
        {"RANDOMKEY"},
        {"TTL key"},
        {"TYPE key"},
        {"MEMORY USAGE key"},
        {"OBJECT ENCODING key"},
        {"TOUCH key"},
        {"EVAL \"return redis.call('PUBLISH', 'news', redis.call('STRLEN', 'key'))\" 0"}}) {
    CAPTURE(request);
    CHECK(server.run(*waiting.emplace_back(&server.connect()), request).empty());
  }
  CHECK(listener.take().empty());
  CHECK(server.run("PING") == "+PONG\r\n");
  if (write == "SET key new") {
    // Keys share their record of changes by hash, so a few may wait needlessly.
    int prompt = 0;
    for (int i = 0; i < 20; ++i)
      prompt += server.run(server.connect(), "GET k" + std::to_string(i)) == null;
    CHECK(prompt > 15);
  }

  server.disk_stalled = false;
  server.settle();
  for (MemoryClient* client : waiting) CHECK(client->take().size() == 1);
  CHECK(!listener.take().empty());
}

TEST_CASE("a blocked client is served once the push and its own pop are on disk") {
  Stored server;
  MemoryClient& worker = server.connect();
  server.run(worker, "BLMOVE jobs taken LEFT LEFT 0");
  server.disk_stalled = true;
  server.run("RPUSH jobs a");
  CHECK(worker.take().empty());
  server.disk_stalled = false;
  server.settle();
  CHECK(worker.take() == Words{bulk("a")});
  server.cut_power();
  server.restart(1);
  CHECK(server.run("KEYS *") == bulks({"taken"}));
}

TEST_CASE("a full disk refuses writes, serves reads and a restart, and mends by itself") {
  Stored server;
  server.run("SET kept 1");
  server.folder->capacity = 0;
  CHECK_THAT(server.run("SET big " + std::string(300'000, 'v')),
             StartsWith("-MISCONF") && Contains("may or may not last"));
  CHECK_THAT(server.run("DEL kept"), StartsWith("-MISCONF") && Contains("No space left"));
  CHECK_THAT(server.run("BGSAVE"), StartsWith("-MISCONF"));
  CHECK(server.info("aof_last_write_status") == "err");

  if (GENERATE(false, true)) {
    server.restart(1);
    CHECK_THAT(server.run("SET small 1"), StartsWith("-MISCONF"));
  }
  server.advance(2s, 100ms);
  CHECK(server.run("GET kept") == bulk("1"));

  server.folder->capacity = SIZE_MAX;
  server.advance(1s, 100ms);
  CHECK(server.info("aof_last_write_status") == "ok");
  CHECK(server.run("INCR kept") == integer(2));
  const std::string live = server.describe();
  server.cut_power();
  server.restart(3);
  CHECK(server.describe() == live);
}

TEST_CASE("a snapshot that does not fit fails alone, and leaves no file behind") {
  Stored server;
  server.run("SET big " + std::string(900'000, 'v'));
  server.folder->capacity = server.folder->used() + 600'000;
  CHECK_THAT(server.run("SAVE"), StartsWith("-ERR") && Contains("No space left"));
  CHECK(server.info("rdb_last_bgsave_status") == "err");
  CHECK(server.run("DEL big") == integer(1));
  CHECK(server.run("BGREWRITEAOF") == "+Background append only file rewriting started\r\n");
  CHECK(server.info("rdb_last_bgsave_status") == "ok");
  CHECK(server.folder->used() < 1000);
}

TEST_CASE("with no log, writes are refused from a failed snapshot until one succeeds") {
  Stored server(2, 1, "appendonly no");
  server.run("SET big " + std::string(900'000, 'v'));
  server.folder->capacity = server.folder->used() + 600'000;
  CHECK_THAT(server.run("SAVE"), StartsWith("-ERR"));
  CHECK_THAT(server.run("SET key 1"),
             StartsWith("-MISCONF") && Contains("snapshot") && Contains("No space left"));
  CHECK(server.run("STRLEN big") == integer(900'000));

  SECTION("it is tried again by itself") {
    server.folder->capacity += 600'000;
    server.advance(12s, 1s);
  }
  SECTION("SAVE tries at once") {
    server.folder->capacity += 600'000;
    CHECK(server.run("SAVE") == ok);
  }
  SECTION("the operator takes the risk") {
    server.run("CONFIG SET stop-writes-on-bgsave-error no");
  }
  SECTION("no snapshot is promised any more") { server.run("CONFIG SET save ''"); }
  CHECK(server.run("SET key 1") == ok);
}

TEST_CASE("after a failed sync, writes are refused until a restart") {
  Stored server;
  server.run("SET kept 1");
  server.folder->fail_sync_after(0);
  CHECK_THAT(server.run("SET doubtful 1"), StartsWith("-MISCONF"));
  server.advance(5s, 500ms);
  CHECK_THAT(server.run("SET other 1"), StartsWith("-MISCONF") && Contains("Input/output error"));
  CHECK_THAT(server.run("GET doubtful"), StartsWith("-MISCONF"));
  CHECK(!server.shut_down());

  server.restart(2);
  CHECK(server.run("SET other 1") == ok);
  server.cut_power();
  server.restart(2);
  CHECK(server.run("MGET kept doubtful other") == bulks({"1", "1", "1"}));
}

TEST_CASE("with everysec a write is synced within a second, even once the disk is full") {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Stored server(2, seed, "appendfsync everysec");
    server.run("SET key 1");
    server.folder->capacity = seed % 2 == 0 ? 0 : SIZE_MAX;
    server.run("SET other 1");
    server.advance(1s, 100ms);
    server.cut_power();
    server.restart(1);
    CHECK(server.run("GET key") == bulk("1"));
  }
}

TEST_CASE("what fell due while the server was down expires with its event") {
  Stored server(2, 1, "notify-keyspace-events Exh");
  server.run("SET in-snapshot 1 EX 5");
  server.run("SET refreshed 1 EX 5");
  server.run("SAVE");
  server.run("PERSIST refreshed");
  server.run("HSET hash stays 1");
  server.run("HSETEX hash EX 5 FIELDS 1 goes 1");
  server.cut_power();
  server.clock.advance(10s);

  server.restart(1, Simulation::Load::while_serving);
  MemoryClient& listener = server.connect();
  listener.write("PSUBSCRIBE __keyevent@0__:*");
  MemoryClient& early = server.connect();
  CHECK_THAT(server.run(early, "GET in-snapshot"), StartsWith("-LOADING"));
  server.advance(20ms);
  const Words heard = listener.take();
  REQUIRE(heard.size() == 3);
  CHECK_THAT(heard[1] + heard[2], Contains(":expired\r\n" + bulk("in-snapshot")) &&
                                      Contains(":hexpired\r\n" + bulk("hash")));
  CHECK(server.run("DBSIZE") == integer(2));
  CHECK(server.run("HKEYS hash") == bulks({"stays"}));
}

TEST_CASE("a key that expires in the middle of its own write comes back as it was left") {
  Stored server;
  server.run("MSET a 1 b 1");
  server.run("MSETEX 3 a 2 a 3 b 2 XX PXAT 5");
  server.run("MSETEX 2 c 1 c 2 PXAT 5");
  server.restart(1);
  CHECK(server.run("EXISTS a b c") == integer(0));
}

TEST_CASE("a snapshot holds the moment when it began, whatever happens to the databases") {
  const std::string upheaval = GENERATE("FLUSHALL", "FLUSHDB", "SWAPDB 0 15", "SWAPDB 0 1");
  Stored server(3, 1, "appendonly no");
  server.send(add_ballast(9000));
  server.fill("key", 50, "");
  const std::string before = server.describe();

  MemoryClient& client = server.connect();
  client.write("BGSAVE");
  while (!server.store().persistence.snapshot_running) server.step();
  for (const std::string& line : {{"APPEND key1 more"}, upheaval, {"SET key2 new"}, {"DEL key3"}}) {
    client.write(line);
  }
  for (std::size_t replies = 0; replies < 5; replies += client.take().size()) server.step();
  REQUIRE(server.store().persistence.snapshot_running);
  server.settle();
  server.restart(2);
  CHECK(server.describe() == before);
}

}  // namespace
}  // namespace mayfly::test
