#include <catch2/catch.hpp>

#include "tests/server/server.h"
#include "tests/support/feed_entries.h"

namespace mayfly::test {
namespace {

TEST_CASE("20,000 keys that expire while the server is killed again and again are each fed once") {
  constexpr int keys = 20'000;
  constexpr int kills = 8;
  const std::string threads = GENERATE("1", "4");
  const TemporaryFolder folder;
  const Words flags{"--dir", folder.path(), "--threads", threads};
  std::optional<ServerProcess> server;
  std::optional<SocketClient> client;
  const auto start = [&] {
    client.emplace(server.emplace(server_program(), flags).port());
    await_that("it has loaded", [&] { return client->run("DBSIZE").starts_with(':'); });
  };
  const auto await_entries = [&](std::int64_t count) {
    await_that("entries came", [&] { return decoded(client->run("XLEN f")).number >= count; });
  };

  start();
  REQUIRE(client->run("FEED.CREATE f WITHVALUES") == ok);
  client->send({"EVAL",
                "for i = 1, ARGV[1] do redis.call('SET', i, 'v' .. i, 'PX', 1 + i % 2500) end", "0",
                std::to_string(keys)});
  for (int kill = 1; kill <= kills; ++kill) {
    if (kill % 3 == 0) client->run("BGSAVE");
    await_entries(keys * kill / (kills + 1));
    server->stop(SIGKILL);
    start();
  }
  await_entries(keys);
  CHECK(client->run("DBSIZE") == integer(1));

  Words found = feed_lines(client->run("XRANGE f - +"), {"key", "value"});
  Words expected;
  for (int i = 1; i <= keys; ++i) expected.push_back(std::to_string(i) + " v" + std::to_string(i));
  std::ranges::sort(found);
  std::ranges::sort(expected);
  CHECK(found.size() == expected.size());
  CHECK((found == expected));
}

TEST_CASE("the log says when a feed ends with its key") {
  Server server;
  server.run(R"(FEED.CREATE "time\nouts")");
  server.run(R"(SET "time\nouts" 1)");
  await_that("it is logged",
             [&] { return server.log().contains(R"(feed "time\nouts" in database 0 has ended)"); });
  CHECK(server.run("FEED.LIST") == bulks({}));
}

}  // namespace
}  // namespace mayfly::test
