#include <sys/resource.h>
#include <sys/socket.h>

#include <catch2/catch.hpp>
#include <list>
#include <set>

#include "resp/request_parser.h"
#include "tests/server/server.h"

namespace mayfly::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

constexpr std::size_t mebibyte = 1 << 20;
const std::string pong = "+PONG\r\n";

/// The bytes get an error that names the cause, and cost only their own connection.
void check_refused(Server& server, const std::string& bytes, const std::string& cause) {
  SocketClient client = server.connect();
  client.write_raw(bytes);
  CHECK_THAT(client.read(), StartsWith("-ERR ") && Contains(cause));
  CHECK(client.wait_until_closed());
  CHECK(server.run("PING") == pong);
}

/// How many of the next `count` replies are `wanted`.
std::size_t count_replies(SocketClient& client, std::size_t count, const std::string& wanted) {
  std::size_t found = 0;
  for (; count > 0; --count) found += client.read() == wanted ? 1 : 0;
  return found;
}

std::int64_t resident_mebibytes(Server& server) { return server.info("used_memory_rss") >> 20; }

TEST_CASE("a value may be as long as proto-max-bulk-len") {
  Server server("--proto-max-bulk-len 1mb");
  CHECK(server.connect().send({"SET", "key", std::string(mebibyte, 'x')}) == ok);
  check_refused(server, "*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$1048577\r\n", "invalid bulk length");
  CHECK_THAT(server.run("APPEND key x"), Contains("proto-max-bulk-len"));
  CHECK(server.run("STRLEN key") == integer(mebibyte));
}

TEST_CASE("a large value comes back whole") {
  Server server;
  const std::string value = repeated(repeated("0123456789\r\n$", 1000), 2500);
  SocketClient client = server.connect();
  CHECK(client.send({"SET", "key", value}) == ok);
  CHECK((client.run("GET key") == bulk(value)));
}

TEST_CASE("an inline line has a limit") {
  Server server;
  const std::string text(resp::longest_inline_line - 5, 'x');
  SocketClient client = server.connect();
  client.write_raw("ECHO " + text + "\r\n");
  CHECK((client.read() == bulk(text)));
  check_refused(server, "ECHO " + text + "x\r\n", "too big inline request");
  check_refused(server, text + text, "too big inline request");
}

TEST_CASE("headers at the limits reserve no memory, and past them are refused at once") {
  Server server;
  const std::int64_t before = resident_mebibytes(server);
  const std::string header = "*" + std::to_string(resp::most_arguments) + "\r\n$536870912\r\nx";
  std::list<SocketClient> clients;
  for (int i = 0; i < 20; ++i) {
    SocketClient& client = clients.emplace_back(server.port());
    client.write_raw("PING\r\n" + header);
    CHECK(client.read() == pong);
  }
  CHECK(resident_mebibytes(server) < before + 16);
  CHECK(server.info("connected_clients") == 21);

  check_refused(server, "*" + std::to_string(resp::most_arguments + 1) + "\r\n",
                "multibulk length");
  check_refused(server, "*1\r\n$536870913\r\n", "invalid bulk length");
}

TEST_CASE("a request may have very many arguments") {
  Server server;
  server.run("SET k v");
  SocketClient client = server.connect();
  client.write_raw("*200001\r\n$6\r\nEXISTS\r\n" + repeated(bulk("k") + bulk("j"), 100'000));
  CHECK(client.read() == integer(100'000));
}

TEST_CASE("a malformed request costs only its own connection") {
  Server server;
  check_refused(server, "*x\r\n", "invalid multibulk length");
  check_refused(server, "*1\r\n$-5\r\n", "invalid bulk length");
  check_refused(server, "*1\r\n:5\r\n", "expected '$'");
  check_refused(server, "*1\r\n$4\r\nPINGPONG\r\n", "CRLF");
  check_refused(server, "GET 'open\r\n", "unbalanced quotes");

  SocketClient client = server.connect();
  client.write_raw("SET before 1\r\n*x\r\nSET after 1\r\n");
  CHECK(client.read() == ok);
  CHECK_THAT(client.read(), Contains("Protocol error"));
  CHECK(server.run("MGET before after") == "*2\r\n" + bulk("1") + null);
}

TEST_CASE("an HTTP request runs nothing") {
  Server server;
  for (const std::string method : {"POST", "GET", "PUT", "SET"}) {
    check_refused(server, method + " / HTTP/1.1\r\nHost: localhost\r\n\r\nSET key 1\r\n", "HTTP");
  }
  CHECK(server.run("DBSIZE") == integer(0));
}

TEST_CASE("a glob pattern that invites backtracking is answered") {
  Server server;
  server.run("SET " + std::string(200, 'a') + " v");
  CHECK(server.run("KEYS " + repeated("a*", 60) + "b") == "*0\r\n");
}

TEST_CASE("each start seeds the hash anew") {
  std::set<std::string> orders;
  for (int start = 0; start < 2; ++start) {
    // The order of KEYS shows which partition each key went to.
    const Server server("", 4);
    SocketClient client = server.connect();
    Words request{"MSET"};
    for (int i = 0; i < 128; ++i) request.push_back(std::to_string(i));
    client.send(request);
    orders.insert(client.run("KEYS *"));
  }
  CHECK(orders.size() == 2);
}

TEST_CASE("client-query-buffer-limit bounds one request, not a pipeline that can be served") {
  Server server("--client-query-buffer-limit 1mb");
  const auto set_of_size = [](std::size_t bytes) {
    const std::size_t framing = bulks({"SET", "key", std::string(mebibyte, 'x')}).size() - mebibyte;
    return bulks({"SET", "key", std::string(bytes - framing, 'x')});
  };
  SocketClient client = server.connect();
  CHECK(client.write_raw(repeated(set_of_size(mebibyte - 1000) + set_of_size(mebibyte), 8)));
  CHECK(count_replies(client, 16, ok) == 16);

  check_refused(server, set_of_size(mebibyte + 1), "client-query-buffer-limit");
  CHECK(server.info("client_query_buffer_limit_disconnections") == 1);
  CHECK_THAT(server.log(), Contains("client-query-buffer-limit"));
}

TEST_CASE("a client may write a very long pipeline before it reads") {
  Server server;
  const std::string text(1000, 'x');
  SocketClient client = server.connect();
  REQUIRE(client.write_raw(repeated(bulks({"ECHO", text}), 50'000)));
  CHECK(count_replies(client, 50'000, bulk(text)) == 50'000);
}

TEST_CASE("a client that never reads costs bounded memory, and then its connection") {
  Server server("--client-query-buffer-limit 1mb");
  server.run("SETRANGE big 99999 x");
  const std::int64_t before = resident_mebibytes(server);
  SocketClient client = server.connect();
  const std::string requests = repeated("GET big\r\n", 20'000);
  client.write_raw(requests);
  await_that("it is paused", [&] { return server.info("keyspace_hits") > 160; });
  for (int i = 0; i < 100; ++i) CHECK(server.run("PING") == pong);
  CHECK(resident_mebibytes(server) < before + 200);

  const timeval patience{30, 0};
  setsockopt(client.descriptor(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  while (client.write_raw(requests)) {
  }
  server.await("connected_clients", 1);
  CHECK(server.info("client_query_buffer_limit_disconnections") == 1);
}

TEST_CASE("a reply past client-output-buffer-limit is refused") {
  Server server("--client-output-buffer-limit normal 1mb 0 0");
  server.run("SETRANGE big 399999 x");
  SocketClient client = server.connect();
  CHECK(decoded(client.run("MGET big big")).elements.size() == 2);
  CHECK_THAT(client.run("MGET" + repeated(" big", 1000)),
             StartsWith("-ERR") && Contains("client-output-buffer-limit"));
}

TEST_CASE("a subscriber that stops reading is dropped, and delays nobody") {
  Server server("--client-output-buffer-limit pubsub 1mb 0 0");
  SocketClient stalled = server.connect();
  SocketClient reading = server.connect();
  stalled.run("SUBSCRIBE news");
  reading.run("SUBSCRIBE news");
  const std::string text(50'000, 'x');
  for (int i = 0; i < 2000 && server.run("PUBLISH news " + text) == integer(2); ++i) {
    REQUIRE((reading.read() == bulks({"message", "news", text})));
  }
  CHECK(stalled.wait_until_closed());
  CHECK(server.info("client_output_buffer_limit_disconnections") == 1);
  CHECK_THAT(server.log(), Contains("client-output-buffer-limit"));
}

TEST_CASE("a half-closed connection gets the replies to its whole requests") {
  Server server;
  server.run("SETRANGE big 99999 x");
  const std::string big = server.run("GET big");
  SocketClient client = server.connect();
  client.write_raw(repeated("GET big\r\n", 300) + "SET unfinished 1");
  shutdown(client.descriptor(), SHUT_WR);
  CHECK(count_replies(client, 300, big) == 300);
  CHECK(client.wait_until_closed());
  CHECK(server.run("EXISTS unfinished") == integer(0));
}

TEST_CASE("a waiter whose socket closes takes nothing") {
  Server server;
  {
    SocketClient waiter = server.connect();
    waiter.write_raw("BLPOP a b jobs 0\r\nLPOP jobs\r\n");
    server.await("blocked_clients", 1);
  }
  server.await("connected_clients", 1);
  server.run("RPUSH jobs x");
  CHECK(server.run("LLEN jobs") == integer(1));
}

TEST_CASE("one client more than maxclients is told so, until another leaves") {
  Server server("--maxclients 5");
  std::list<SocketClient> clients;
  for (int i = 0; i < 4; ++i) CHECK(clients.emplace_back(server.port()).run("PING") == pong);
  check_refused(server, "PING\r\n", "max number of clients reached");
  CHECK(server.info("rejected_connections") == 1);
  clients.pop_back();
  server.await("connected_clients", 4);
  CHECK(server.connect().run("PING") == pong);
}

TEST_CASE("CONFIG SET cannot raise maxclients past the files that may be open") {
  Server server;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  CHECK(server.run("CONFIG SET maxclients " + std::to_string(files.rlim_max)) == ok);
  const std::string kept = decoded(server.run("CONFIG GET maxclients")).elements.at(1).text;
  CHECK(std::stoul(kept) < files.rlim_max);
  CHECK_THAT(server.log(), Contains("maxclients is lowered to " + kept));
}

}  // namespace
}  // namespace mayfly::test
