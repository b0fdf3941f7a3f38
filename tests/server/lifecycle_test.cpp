#include <catch2/catch.hpp>
#include <fstream>
#include <iterator>
#include <list>
#include <thread>

#include "tests/server/server.h"

namespace mayfly::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

void check_start_fails(const std::string& flags, const std::string& cause) {
  Words command = words_of(flags);
  command.insert(command.begin(), server_program());
  ChildProcess program(command);
  CHECK(program.wait() == 1);
  const std::string log = program.log();
  CHECK_THAT(log, Contains(cause));
  CHECK(log.find('\n') + 1 == log.size());
}

TEST_CASE("a bad flag gives one line that names it") {
  check_start_fails("--colour red", "--colour");
  check_start_fails("--port 65536", "--port");
  check_start_fails("--threads many", "--threads");
  check_start_fails("--dir data redis.conf", "\"redis.conf\" follows it");
  check_start_fails("--maxclients", "--maxclients");
  check_start_fails("--notify-keyspace-events Q", "--notify-keyspace-events");
}

TEST_CASE("a port in use gives one line that names it") {
  Server server;
  const std::string port = std::to_string(server.port());
  check_start_fails("--port " + port, "port " + port + ": Address already in use");
}

TEST_CASE("the help explains every setting") {
  ChildProcess program({server_program(), "--help"});
  CHECK(program.wait() == 0);
  for (const store::Setting& setting : store::all_settings()) {
    CHECK_THAT(program.log(),
               Contains("--" + std::string(setting.name)) && Contains(std::string(setting.help)));
  }
}

TEST_CASE("a stopping server sends the replies that it owes, and exits 0") {
  const bool by_signal = GENERATE(true, false);
  Server server;
  server.run("SETRANGE big 99999 x");
  const std::string big = server.run("GET big");
  SocketClient listener = server.connect();
  listener.run("SUBSCRIBE news");
  SocketClient waiter = server.connect();
  waiter.write_raw("BLPOP a b c 0\r\n");
  server.await("blocked_clients", 1);
  // More than the socket holds, so that most is still owed.
  SocketClient client = server.connect();
  client.write_raw(repeated("GET big\r\n", 250));
  client.read();

  if (by_signal) {
    kill(server.pid(), SIGTERM);
  } else {
    server.connect().write({"SHUTDOWN"});
  }
  CHECK(listener.wait_until_closed());
  for (int i = 1; i < 250; ++i) REQUIRE((client.read() == big));
  CHECK(waiter.wait_until_closed());
  CHECK(server.wait() == 0);
}

TEST_CASE("a client that does not read cannot keep the server from stopping") {
  Server server;
  server.run("SETRANGE big 99999 x");
  SocketClient client = server.connect();
  client.write_raw(repeated("GET big\r\n", 1000));
  client.read();
  CHECK(server.stop() == 0);
}

/// A server that is running a script which never ends.
struct Occupied : Server {
  explicit Occupied(const std::string& limit, const std::string& prologue = "")
      : Server("--lua-time-limit " + limit) {
    // A reply from the same turn would wait for the script, so nothing else is asked until then.
    const std::int64_t idle = cpu_ticks();
    scripter.write({"EVAL", prologue + " while true do end", "0"});
    await_that("the script runs", [&] { return cpu_ticks() >= idle + 2; });
  }

  std::int64_t cpu_ticks() const {
    std::ifstream stat("/proc/" + std::to_string(pid()) + "/stat");
    const Words fields(std::istream_iterator<std::string>(stat), {});
    return std::stoll(fields.at(13));
  }
  void await_busy() {
    await_that("the limit passes", [&] { return Contains("still running").match(log()); });
  }

  SocketClient scripter = connect();
};

TEST_CASE("past lua-time-limit, clients of every core get BUSY, and SCRIPT KILL works") {
  Occupied server("20");
  server.await_busy();
  for (int i = 0; i < 4; ++i) CHECK_THAT(server.connect().run("GET key"), StartsWith("-BUSY"));
  CHECK(server.connect().run("SCRIPT KILL") == ok);
  CHECK_THAT(server.scripter.read(), Contains("killed"));
  CHECK(server.run("SET key 1") == ok);
  CHECK_THAT(server.run("SCRIPT KILL"), StartsWith("-NOTBUSY"));
}

TEST_CASE("requests queued behind a script before its limit get BUSY and take no effect") {
  Occupied server("700");
  // One at a time, so that each core has more rounds under way than it has room for.
  std::list<SocketClient> clients;
  for (int i = 0; i < 200; ++i) {
    clients.emplace_back(server.port()).write({"MSET", "a", "1", "b", "2"});
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (SocketClient& client : clients) REQUIRE_THAT(client.read(), StartsWith("-BUSY"));
  CHECK(clients.back().run("SCRIPT KILL") == ok);
  CHECK_THAT(server.scripter.read(), Contains("killed"));
  CHECK(server.run("DBSIZE") == integer(0));
}

TEST_CASE("a script that has written ends only with the server") {
  const bool by_signal = GENERATE(true, false);
  Occupied server("20", "redis.call('SET', 'key', 1)");
  server.await_busy();
  CHECK_THAT(server.run("SCRIPT KILL"), StartsWith("-UNKILLABLE"));
  if (!by_signal) server.connect().write({"SHUTDOWN", "NOSAVE"});
  CHECK((by_signal ? server.stop() : server.wait()) == 0);
}

}  // namespace
}  // namespace mayfly::test
