#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/server/server.h"
#include "tests/support/dice.h"

namespace mayfly::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

/// Counts up in several keys at once, each time in another way, until the server is gone.
class Counter {
 public:
  explicit Counter(const std::string& name) : keys_{name + "a", name + "b", name + "c"} {}

  void count(std::uint16_t port) {
    try {
      for (SocketClient client(port); write(client, acknowledged + 1);) ++acknowledged;
    } catch (const std::runtime_error&) {
      // The server was killed.
    }
  }

  /// Only the write that was under way is in doubt.
  void check(SocketClient& client) {
    const std::string found = client.send({"MGET", keys_[0], keys_[1], keys_[2]});
    const auto all_at = [](int value) { return bulks(Words(3, std::to_string(value))); };
    if (found == all_at(acknowledged + 1)) ++acknowledged;
    if (acknowledged > 0) REQUIRE(found == all_at(acknowledged));
  }

  std::atomic<int> acknowledged = 0;

 private:
  bool write(SocketClient& client, int number) const {
    const std::string value = std::to_string(number);
    if (number % 2 == 0) {
      return client.send({"MSET", keys_[0], value, keys_[1], value, keys_[2], value}) == ok;
    }
    client.write({"MULTI"});
    for (const std::string& key : keys_) client.write({"INCR", key});
    client.write({"EXEC"});
    for (std::size_t i = 0; i <= keys_.size(); ++i) client.read();
    return client.read() == "*3\r\n" + repeated(integer(number), 3);
  }

  Words keys_;
};

TEST_CASE("kill -9 loses no acknowledged write and splits none") {
  const std::string policy = GENERATE("always", "everysec");
  const TemporaryFolder data;
  std::deque<Counter> counters;
  for (int i = 0; i < 6; ++i) counters.emplace_back(std::to_string(i));
  Dice dice(1);
  for (int life = 0; life < 12; ++life) {
    ServerProcess server(server_program(), {"--dir", data.path(), "--appendfsync", policy,
                                            "--threads", dice.number(1, 4)});
    SocketClient client(server.port());
    for (Counter& counter : counters) counter.check(client);

    const std::int64_t enough = counters[0].acknowledged + dice.between(5, 60);
    std::deque<std::jthread> threads;
    for (Counter& counter : counters) threads.emplace_back([&] { counter.count(server.port()); });
    CHECK_NOTHROW(await_that("enough is written", [&] {
      if (life % 2 == 1) client.run("BGSAVE");
      return counters[0].acknowledged >= enough;
    }));
    server.stop(SIGKILL);
  }
}

/// Runs the program to its end, and returns its status and output.
std::string outcome(const std::string& flags) {
  ChildProcess program(
      words_of(server_program() + " --port " + std::to_string(free_port()) + " " + flags));
  const int status = program.wait();
  return std::to_string(status) + ": " + program.log();
}

TEST_CASE("the data folder is private, and locked against a second server") {
  Server server("", 1);
  const std::string data = server.folder() + "/mayfly-data";
  server.run("SAVE");
  CHECK_THAT(server.log(), Contains("loses nothing that was acknowledged"));
  CHECK(fs::status(data).permissions() == fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(data)) {
    CHECK(file.status().permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  CHECK_THAT(outcome("--dir " + data), Contains("1: ") && Contains("in use by another server"));
}

TEST_CASE("a limit on the size of files counts as a full disk") {
  Server server("", 1);
  rlimit limit{100'000, RLIM_INFINITY};
  REQUIRE(prlimit(server.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  CHECK(server.run("SET small 1") == ok);
  CHECK_THAT(server.run("SET large " + std::string(200'000, 'v')), Contains("File too large"));
  limit.rlim_cur = RLIM_INFINITY;
  REQUIRE(prlimit(server.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  await_that("writes resume", [&] { return server.run("SET small 2") == ok; });
}

TEST_CASE("a pure cache writes no files") {
  Server server("--appendonly no --save ''", 1);
  server.run("SET key 1");
  CHECK_THAT(server.run("SAVE"), Contains("writes no files"));
  CHECK(server.stop() == 0);
  CHECK(!fs::exists(server.folder() + "/mayfly-data"));
}

TEST_CASE("a running server is backed up by copying its snapshot") {
  Server server("", 2);
  server.run("SET key 1");
  REQUIRE(server.run("SAVE") == ok);
  const TemporaryFolder restored;
  fs::copy(server.folder() + "/mayfly-data/snapshot.mayfly", restored.path());
  CHECK(Server("--dir " + restored.path(), 3).run("GET key") == bulk("1"));
}

TEST_CASE("a log cut short after a clean shutdown stops the start") {
  const TemporaryFolder data;
  const std::string dir = "--dir " + data.path();
  const std::string log = data.path() + "/log-000001.mayfly";
  CHECK_THAT(outcome("--check " + dir), Contains("1: ") && Contains("no snapshot and no log"));
  Server(dir, 1).run("SET key 1");
  fs::resize_file(log, 64);
  CHECK_THAT(outcome(dir), Contains("1: ") && Contains(log + " is damaged at offset 64"));
}

TEST_CASE("writes are refused once the data folder is gone") {
  ServerProcess server(server_program());
  SocketClient client(server.port());
  fs::remove_all(server.folder() + "/mayfly-data");
  await_that("a write is refused", [&] { return client.run("SET key 1").starts_with("-MISCONF"); });
  CHECK(server.stop() == 1);
}

TEST_CASE("an empty store does not start beside Redis's append-only files") {
  const TemporaryFolder data;
  fs::create_directory(data.path() + "/appendonlydir");
  CHECK_THAT(outcome("--dir " + data.path()), Contains("1: ") && Contains("--import-rdb"));
}

TEST_CASE("--check reports what a start would") {
  const TemporaryFolder data;
  const std::string dir = "--dir " + data.path();
  const std::string log = data.path() + "/log-000001.mayfly";
  Server(dir, 1).run("SET key 1");
  CHECK_THAT(outcome("--check " + dir), Contains("0: ") && Contains("is sound"));

  std::ofstream(log, std::ios::app) << "half a write";
  const auto torn_size = fs::file_size(log);
  CHECK_THAT(outcome("--check " + dir), Contains("0: ") && Contains("torn tail"));
  CHECK(fs::file_size(log) == torn_size);
  CHECK_THAT(Server(dir, 1).log(), Contains(log + " has a torn tail") && Contains("cut off"));

  std::fstream(log, std::ios::in | std::ios::out).seekp(90) << "rot";
  for (const std::string& flags : {dir, "--check " + dir}) {
    CHECK_THAT(outcome(flags), Contains("1: ") && Contains(log + " is damaged at offset 64"));
  }
}

}  // namespace
}  // namespace mayfly::test
