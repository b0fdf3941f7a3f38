#include <catch2/catch.hpp>

#include "store/diagnostics/diagnostics.h"
#include "tests/durability/stored.h"

namespace mayfly::test {
namespace {

using Catch::Contains;

MemoryClient& monitor_of(Simulation& server) {
  MemoryClient& monitor = server.connect();
  REQUIRE(server.run(monitor, "MONITOR") == ok);
  return monitor;
}

/// What came for a monitor, without the times.
Words lines_of(MemoryClient& monitor) {
  Words lines = monitor.take();
  for (std::string& line : lines) {
    REQUIRE(line.starts_with("+1800000000.000000 ["));
    line = line.substr(line.find('['));
    line.resize(line.size() - 2);
  }
  return lines;
}

TEST_CASE("a monitor sees a pipeline in its order, with the steps of transactions and scripts") {
  Simulation server(GENERATE(1U, 4U), GENERATE(1U, 2U));
  MemoryClient& monitor = monitor_of(server);
  MemoryClient& client = server.connect();
  for (const char* line :
       {"MSET a 1 b 2 c 3 d 4", "PING", "SELECT 2", "GET b", "CONFIG GET port", "NOSUCH", "GET",
        "MULTI", "SET a x", "INCR a", "EXEC", "EVAL \"redis.call('get', KEYS[1])\" 1 c",
        "AUTH default hush", "MULTI", "AUTH hush", "CONFIG SET maxclients 77", "EXEC"}) {
    client.write(line);
  }
  server.settle();
  CHECK(client.take().size() == 17);
  CHECK(lines_of(monitor) ==
        Words{R"([0 ] "MSET" "a" "1" "b" "2" "c" "3" "d" "4")", R"([0 ] "PING")",
              R"([2 ] "SELECT" "2")", R"([2 ] "GET" "b")", R"([2 ] "MULTI")",
              R"([2 ] "SET" "a" "x")", R"([2 ] "INCR" "a")", R"([2 ] "EXEC")",
              R"x([2 ] "EVAL" "redis.call('get', KEYS[1])" "1" "c")x", R"([2 lua] "get" "c")",
              R"x([2 ] "AUTH" "(redacted)" "(redacted)")x", R"([2 ] "MULTI")",
              R"x([2 ] "AUTH" "(redacted)")x", R"([2 ] "EXEC")"});
}

TEST_CASE("monitors agree on one order, and running it again gives the same data") {
  Simulation server(4, GENERATE(1U, 2U, 3U));
  MemoryClient& first = monitor_of(server);
  MemoryClient& second = monitor_of(server);
  std::vector<MemoryClient*> clients(4);
  for (MemoryClient*& client : clients) client = &server.connect();
  for (std::size_t i = 0; i < 200; ++i) {
    clients[i % 4]->write("APPEND k" + std::to_string(i % 3) + " " + std::to_string(i));
    server.step();
  }
  server.settle();
  const Words lines = lines_of(first);
  CHECK(lines.size() == 200);
  CHECK(lines == lines_of(second));
  Rig again;
  for (const std::string& line : lines) again.run(line.substr(line.find('"')));
  CHECK(again.run("MGET k0 k1 k2") == server.run("MGET k0 k1 k2"));
}

TEST_CASE("a monitor's line is one simple string whatever the bytes, in RESP3 too") {
  Simulation server(2);
  MemoryClient& monitor = server.connect();
  server.run(monitor, "HELLO 3");
  server.run(monitor, "MONITOR");
  const std::string awkward = R"("a\r\n\t\a\b\"\\\x00\xff z")";
  server.run("GET " + awkward);
  CHECK(lines_of(monitor) == Words{"[0 ] \"GET\" " + awkward});
}

TEST_CASE("monitoring ends with RESET or with the connection") {
  Simulation server(2);
  MemoryClient& monitor = monitor_of(server);
  CHECK_THAT(server.run("CLIENT LIST"), Contains("flags=O"));
  if (GENERATE(true, false)) {
    CHECK(server.run(monitor, "RESET") == "+RESET\r\n");
  } else {
    monitor.close();
  }
  server.run("GET a");
  server.run("GET a");
  CHECK(monitor.take().empty());
  CHECK(!server.store().diagnostics->monitors.any());
}

TEST_CASE("a monitor sees a write only once it is on disk") {
  Stored server;
  MemoryClient& monitor = monitor_of(server);
  const std::uint64_t syncs = server.store().diagnostics->log_syncs.count();
  server.disk_stalled = true;
  server.run("SET a 1");
  CHECK(monitor.take().empty());
  const bool fails = GENERATE(false, true);
  if (fails) server.folder->fail_sync_after(0);
  server.disk_stalled = false;
  server.settle();
  CHECK(monitor.take().size() == (fails ? 0 : 1));
  CHECK(server.store().diagnostics->log_syncs.count() == syncs + (fails ? 0 : 1));
}

TEST_CASE("replaying the log counts no command") {
  Stored server;
  server.run("SET a 1");
  CHECK_THAT(server.run("INFO commandstats"), Contains("cmdstat_set"));
  server.restart(3);
  CHECK(server.run("GET a") == bulk("1"));
  CHECK_THAT(server.run("INFO commandstats"), !Contains("cmdstat_set"));
}

TEST_CASE("a monitor is disconnected at its output limit, and never sees a gap") {
  Simulation server(2);
  server.run("CONFIG SET client-output-buffer-limit \"pubsub 10000 0 0\"");
  MemoryClient& monitor = monitor_of(server);
  server.run(GENERATE(as<std::string>(), "EVAL \"for i=1,1000 do redis.call('GET','a') end\" 0",
                      "SET a " + std::string(20'000, 'x')));
  CHECK(monitor.take().empty());
  CHECK(server.count(store::Count::output_limit_disconnections) == 1);
}

TEST_CASE("one lane's lines take no more memory than the output limit calls for") {
  Rig rig;
  rig.run("CONFIG SET client-output-buffer-limit \"pubsub 10000 0 0\"");
  rig.run("MONITOR", 2);
  rig.run("EVAL \"for i=1,10000 do redis.call('GET','a') end\" 0");
  CHECK(rig.take_mail(2).size() / 100 == 100);
}

TEST_CASE("a monitor that is behind does not slow expiry") {
  Simulation server(2);
  MemoryClient& monitor = monitor_of(server);
  monitor.read_at_most(0);
  server.run("SET a " + std::string(3 << 20, 'x'));
  CHECK(monitor.unsent() > 3 << 20);
  CHECK(server.engine().lagging_subscribers == 0);
}

}  // namespace
}  // namespace mayfly::test
