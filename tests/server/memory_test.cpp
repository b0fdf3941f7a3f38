#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <set>

#include "tests/server/server.h"

namespace mayfly::test {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

/// Writes keys in pipelines, and returns how many were taken.
int write_keys(Server& server, const std::string& prefix, int count, std::size_t value_size) {
  const std::string value(value_size, 'v');
  const int depth = value_size > 1000 ? 20 : 500;
  SocketClient client = server.connect();
  int taken = 0;
  for (int first = 0; first < count; first += depth) {
    std::string requests;
    for (int i = first; i < first + depth; ++i) {
      requests += bulks({"SET", prefix + std::to_string(i), value});
    }
    client.write_raw(requests);
    for (int i = 0; i < depth; ++i) taken += client.read() == ok ? 1 : 0;
  }
  return taken;
}

std::set<std::string> keys_of(Server& server) {
  std::set<std::string> keys;
  for (const resp::Reply& key : decoded(server.run("KEYS *")).elements) keys.insert(key.text);
  return keys;
}

TEST_CASE("with no flags, memory is limited to less than the machine has") {
  Server server("", 1);
  CHECK(server.info("maxmemory") > 0);
  CHECK(server.info("maxmemory") < server.info("total_system_memory"));
}

TEST_CASE("a store of 100 MB takes at least 75 MB of 10 kB values") {
  Server server("--maxmemory 100m --appendonly no --save ''");
  const int taken = write_keys(server, "key", 11'000, 10'000);
  CHECK(taken >= 7500);
  CHECK(taken < 10'000);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("memory that small values left in pieces is put together for large ones") {
  Server server("--maxmemory 64mb --maxmemory-policy allkeys-random --appendonly no --save ''");
  const std::int64_t empty = server.info("used_memory_rss");
  write_keys(server, "small", 150'000, 400);
  write_keys(server, "large", 6000, 10'000);
  CHECK(server.info("used_memory_rss") - empty < 64 * mebibyte * 115 / 100);
  CHECK(server.info("used_memory") > 64 * mebibyte * 90 / 100);

  SocketClient client = server.connect();
  const auto keys = keys_of(server);
  Words exists{"EXISTS"};
  exists.insert(exists.end(), keys.begin(), keys.end());
  CHECK(client.send(exists) == integer(std::ssize(keys)));
}
#endif

TEST_CASE("a lowered limit is reached with no further command") {
  Server server("--maxmemory-policy allkeys-lru --appendonly no --save ''");
  write_keys(server, "key", 20'000, 500);
  CHECK(server.run("CONFIG SET maxmemory 2mb") == ok);
  await_that("it is under the limit", [&] { return server.info("used_memory") <= 2 * mebibyte; });
  CHECK(server.info("used_memory") > mebibyte);
}

TEST_CASE("evictions survive a restart, and a load ignores the limit") {
  const TemporaryFolder folder;
  std::set<std::string> kept;
  {
    Server server(
        fmt::format("--dir {} --maxmemory 2mb --maxmemory-policy allkeys-random "
                    "--auto-aof-rewrite-min-size 1mb",
                    folder.path()));
    CHECK(write_keys(server, "key", 10'000, 1000) == 10'000);
    CHECK(server.info("evicted_keys") > 7000);
    kept = keys_of(server);
  }
  Server server(fmt::format("--dir {} --maxmemory 1mb", folder.path()), 2);
  server.await("loading", 0);
  CHECK((keys_of(server) == kept));
  CHECK_THAT(server.run("SET one more"), Catch::StartsWith("-OOM"));
}

}  // namespace
}  // namespace mayfly::test
