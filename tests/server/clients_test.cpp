#include <hiredis/hiredis.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <list>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "tests/server/server.h"

namespace mayfly::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using nlohmann::json;

std::multiset<std::string> members_of(const std::string& reply) {
  std::multiset<std::string> members;
  for (const resp::Reply& element : decoded(reply).elements) members.insert(element.text);
  return members;
}

void check_reply(SocketClient& client, const std::string& test, const json& wanted) {
  const std::string reply = client.read();
  if (test == "expect_between") {
    CHECK(decoded(reply).type == resp::Type::integer);
    CHECK(decoded(reply).number >= wanted[0].get<std::int64_t>());
    CHECK(decoded(reply).number <= wanted[1].get<std::int64_t>());
    return;
  }
  const auto text = wanted.get<std::string>();
  if (test == "expect_prefix") {
    CHECK_THAT(reply, StartsWith(text));
  } else if (test == "expect_error") {
    CHECK_THAT(reply, StartsWith("-" + text + " "));
  } else if (test == "expect_unordered") {
    CHECK(reply.front() == text.front());
    CHECK(members_of(reply) == members_of(text));
  } else {
    CHECK(reply == text);
  }
}

/// A step sends arguments (`send`) or bytes (`raw`) on connection `conn`, or waits (`sleep_ms`).
/// It then reads one reply if it expects one.
void play(SocketClient& client, const json& step) {
  INFO(step.dump());
  if (step.contains("send")) client.write(step["send"].get<Words>());
  if (step.contains("raw")) client.write_raw(step["raw"].get<std::string>());
  std::this_thread::sleep_for(std::chrono::milliseconds(step.value("sleep_ms", 0)));
  for (const auto& item : step.items()) {
    if (item.key().starts_with("expect")) check_reply(client, item.key(), item.value());
  }
}

TEST_CASE("cases that other servers got wrong have the replies recorded from Valkey") {
  Server server;
  const json cases = json::parse(std::ifstream(MAYFLY_CASES));
  REQUIRE_FALSE(cases.empty());
  for (const json& recorded : cases) {
    INFO(recorded["name"].get<std::string>());
    server.await("connected_clients", 1);
    server.run("FLUSHALL");
    server.run("CONFIG SET notify-keyspace-events ''");
    std::map<int, SocketClient> clients;
    for (const json& step : recorded["steps"]) {
      play(clients.try_emplace(step.value("conn", 1), server.port()).first->second, step);
    }
  }
}

TEST_CASE("lines typed into telnet work, a byte at a time") {
  Server server("--notify-keyspace-events Ex");
  SocketClient listener = server.connect();
  listener.run("SUBSCRIBE __keyevent@0__:expired");
  SocketClient typist = server.connect();
  const std::string typed =
      "\r\nsEt  'a b' \"x\\ty\"\n\nget \"a b\"\r\nnope\r\nSET o:1 v PX 20\r\n";
  for (const char byte : typed) typist.write_raw({&byte, 1});
  CHECK(typist.read() == ok);
  CHECK(typist.read() == bulk("x\ty"));
  CHECK_THAT(typist.read(), StartsWith("-ERR unknown command 'nope'"));
  CHECK(typist.read() == ok);
  CHECK(listener.read() == bulks({"message", "__keyevent@0__:expired", "o:1"}));

  typist.write_raw("quit\r\nSET after 1\r\n");
  CHECK(typist.read() == ok);
  CHECK(typist.wait_until_closed());
  CHECK(server.run("EXISTS after") == integer(0));
}

class Hiredis {
 public:
  using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

  explicit Hiredis(std::uint16_t port) : context_(redisConnect("127.0.0.1", port), redisFree) {
    REQUIRE(redisSetTimeout(context_.get(), {30, 0}) == REDIS_OK);
  }
  template <class... Values>
  Hiredis& send(const char* format, Values... values) {
    REQUIRE(redisAppendCommand(context_.get(), format, values...) == REDIS_OK);
    return *this;
  }
  Reply read() {
    void* reply = nullptr;
    REQUIRE(redisGetReply(context_.get(), &reply) == REDIS_OK);
    return {static_cast<redisReply*>(reply), freeReplyObject};
  }

 private:
  std::unique_ptr<redisContext, decltype(&redisFree)> context_;
};

std::string text_of(const redisReply& reply) { return {reply.str, reply.len}; }

TEST_CASE("hiredis stores bytes, pipelines and subscribes") {
  Server server;
  Hiredis client(server.port());
  const std::string bytes("a\0\r\n\xff", 5);
  CHECK(text_of(*client.send("SET key %b", bytes.data(), bytes.size()).read()) == "OK");
  CHECK(text_of(*client.send("GET key").read()) == bytes);
  CHECK(client.send("GET absent").read()->type == REDIS_REPLY_NIL);
  CHECK(client.send("INCR key").read()->type == REDIS_REPLY_ERROR);

  for (int i = 0; i < 1000; ++i) client.send("INCR count%d", i % 10);
  for (int i = 0; i < 1000; ++i) REQUIRE(client.read()->integer == 1 + i / 10);

  Hiredis listener(server.port());
  listener.send("SUBSCRIBE news").read();
  CHECK(client.send("PUBLISH news %s", "two words").read()->integer == 1);
  const Hiredis::Reply message = listener.read();
  REQUIRE(message->elements == 3);
  CHECK(text_of(*message->element[2]) == "two words");
}

TEST_CASE("CLIENT LIST, UNBLOCK and KILL reach the clients of every core") {
  Server server;
  std::list<SocketClient> clients;
  for (int i = 0; i < 4; ++i) clients.emplace_back(server.port());
  for (SocketClient& client : clients) {
    const std::string id = std::to_string(decoded(client.run("CLIENT ID")).number);
    client.run("CLIENT SETNAME worker" + id);
    client.write_raw("BLPOP a b c 0\r\nBLPOP a 0\r\nBLPOP a b c 0\r\n");
    const auto await_blocked = [&] {
      await_that("it is listed as blocked",
                 [&] { return Contains("flags=b").match(server.run("CLIENT LIST ID " + id)); });
    };

    await_blocked();
    CHECK_THAT(server.run("CLIENT LIST"), Contains("name=worker" + id));
    CHECK(server.run("CLIENT UNBLOCK " + id) == integer(1));
    CHECK(client.read() == null_array);
    server.await("blocked_clients", 1);
    CHECK(server.run("CLIENT UNBLOCK " + id + " ERROR") == integer(1));
    CHECK_THAT(client.read(), StartsWith("-UNBLOCKED"));
    server.await("blocked_clients", 1);
    CHECK(server.run("CLIENT KILL ID " + id) == integer(1));
    CHECK(server.run("RPUSH a x") == integer(1));
    CHECK(server.run("LPOP a") == bulk("x"));
    CHECK(client.wait_until_closed());
  }
  server.await("connected_clients", 1);
}

}  // namespace
}  // namespace mayfly::test
