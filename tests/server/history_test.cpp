#include <catch2/catch.hpp>
#include <future>

#include "tests/server/server.h"
#include "tests/support/dice.h"

namespace mayfly::test {
namespace {

/// One client's repeated work. It throws on seeing a fault, as Catch's checks are for one thread.
using Role = std::function<void(SocketClient&, Dice&)>;

/// Also with more threads than CPUs, where any may be stopped at any point.
struct Contended : Server {
  Contended() : Server("", GENERATE(1, 4, 16)) {}
};

/// Runs each role on two threads at once.
void contend(const Server& server, const std::vector<Role>& roles) {
  constexpr int repeats = 100;
  std::vector<std::future<void>> runs;
  runs.reserve(roles.size() * 2);
  for (std::size_t seed = 0; seed < roles.size() * 2; ++seed) {
    runs.push_back(std::async(std::launch::async, [&, seed] {
      SocketClient client = server.connect();
      Dice dice(seed);
      for (int i = 0; i < repeats; ++i) roles[seed / 2](client, dice);
    }));
  }
  for (auto& run : runs) CHECK_NOTHROW(run.get());
}

void expect(bool holds, const std::string& reply) {
  if (!holds) throw std::runtime_error("no serial history gives " + reply);
}

/// Sends a few requests at once, and passes each reply to `inspect`.
Role pipeline_of(const std::function<std::string(Dice&)>& request,
                 const std::function<bool(const resp::Reply&)>& inspect) {
  return [=](SocketClient& client, Dice& dice) {
    const std::size_t depth = 1 + dice.below(16);
    std::string lines;
    for (std::size_t i = 0; i < depth; ++i) lines += request(dice) + "\r\n";
    client.write_raw(lines);
    for (std::size_t i = 0; i < depth; ++i) {
      const std::string reply = client.read();
      expect(inspect(decoded(reply)), reply);
    }
  };
}

Role reader_of(const std::string& request, const std::function<bool(const resp::Reply&)>& inspect) {
  return pipeline_of([request](Dice&) { return request; }, inspect);
}

/// Enough keys to lie in several partitions, each followed by `value`.
std::string all_keys(const std::string& value = "") {
  std::string words;
  for (int i = 0; i < 8; ++i) words += " key" + std::to_string(i) + " " + value;
  return words;
}

std::int64_t number_in(const resp::Reply& reply) {
  return reply.type == resp::Type::null ? 0 : std::stoll(reply.text);
}

std::int64_t sum_of(const resp::Reply& reply) {
  std::int64_t sum = 0;
  for (const resp::Reply& element : reply.elements) sum += number_in(element);
  return sum;
}

bool all_alike(const resp::Reply& reply) {
  return std::ranges::count(reply.elements, reply.elements.at(0)) == 8;
}

TEST_CASE("commands on several keys are never torn") {
  Contended server;
  const auto write = [](Dice& dice) {
    const std::string pairs = all_keys(dice.number(1, 1'000'000));
    return dice.pick({"MSET" + pairs, "MSETNX" + pairs, "DEL" + all_keys(), "FLUSHALL",
                      "COPY " + dice.name("key", 4) + " key7 REPLACE"});
  };
  const auto succeeded = [](const resp::Reply& reply) {
    return reply.type != resp::Type::error && (reply.number <= 1 || reply.number == 8);
  };
  contend(server,
          {pipeline_of(write, succeeded), pipeline_of(write, succeeded),
           reader_of("MGET" + all_keys(), all_alike),
           reader_of("EXISTS" + all_keys(), [](auto& reply) { return reply.number % 8 == 0; })});
}

TEST_CASE("a key that is being renamed is always in exactly one place") {
  Contended server;
  server.run("SET key0 1");
  const Role renamer = pipeline_of(
      [](Dice& dice) { return "RENAME " + dice.name("key", 8) + " " + dice.name("key", 8); },
      [](auto& reply) { return reply.text == "OK" || reply.text == "ERR no such key"; });
  contend(server, {renamer, renamer,
                   reader_of("MGET" + all_keys(), [](auto& reply) { return sum_of(reply) == 1; }),
                   reader_of("DBSIZE", [](auto& reply) { return reply.number == 1; })});
}

TEST_CASE("a pipeline takes effect in order") {
  Contended server;
  const Role counter = [](SocketClient& client, Dice&) {
    for (int i = 0; i < 8; ++i) client.write({"INCR", "key" + std::to_string(i)});
    for (int i = 0; i < 8; ++i) client.read();
  };
  // Each writer counts up an earlier key first, so no later key can be ahead.
  const auto in_step = [](const resp::Reply& reply) {
    return std::ranges::is_sorted(reply.elements,
                                  [](auto& a, auto& b) { return number_in(a) > number_in(b); });
  };
  const Role backward_reader = [&](SocketClient& client, Dice&) {
    std::string lines;
    for (int i = 7; i >= 0; --i) lines += "GET key" + std::to_string(i) + "\r\n";
    client.write_raw(lines);
    resp::Reply seen;
    for (int i = 0; i < 8; ++i) seen.elements.insert(seen.elements.begin(), decoded(client.read()));
    expect(in_step(seen), "a later key that is ahead of an earlier one");
  };
  contend(server, {counter, counter, backward_reader, reader_of("MGET" + all_keys(), in_step)});
  CHECK(server.run("MGET" + all_keys()) == bulks(Words(8, "400")));
}

TEST_CASE("transactions and scripts move amounts between partitions, and the sum holds") {
  Contended server;
  server.run("MSET" + all_keys("1000"));
  const auto succeeded = [](const resp::Reply& reply) { return reply.type != resp::Type::error; };
  const Role transaction = [](SocketClient& client, Dice& dice) {
    const std::string amount = " " + dice.number(1, 50) + "\r\n";
    client.write_raw("MULTI\r\nDECRBY " + dice.name("key", 8) + amount + "INCRBY " +
                     dice.name("key", 8) + amount + "EXEC\r\n");
    for (int i = 0; i < 3; ++i) client.read();
    const std::string reply = client.read();
    expect(decoded(reply).elements.size() == 2, reply);
  };
  const Role optimist = [](SocketClient& client, Dice& dice) {
    const std::string from = dice.name("key", 4);
    client.run("WATCH " + from + " key7");
    const auto old = decoded(client.run("MGET " + from + " key7")).elements;
    client.run("MULTI");
    client.send({"MSET", from, std::to_string(number_in(old.at(0)) - 7), "key7",
                 std::to_string(number_in(old.at(1)) + 7)});
    client.run("EXEC");
  };
  const Role script = pipeline_of(
      [](Dice& dice) {
        return "EVAL \"redis.call('DECRBY', KEYS[1], 3) redis.call('INCRBY', ARGV[1], 3)\" 1 " +
               dice.name("key", 8) + " " + dice.name("key", 8);
      },
      succeeded);
  const auto whole = [](const resp::Reply& reply) { return sum_of(reply) == 8000; };
  contend(server, {transaction, optimist, script, reader_of("MGET" + all_keys(), whole)});
  CHECK(whole(decoded(server.run("MGET" + all_keys()))));
  CHECK(server.run("MGET" + all_keys()) != bulks(Words(8, "1000")));
}

TEST_CASE("no blocked client misses a push from another thread") {
  Contended server;
  const Role producer = [](SocketClient& client, Dice& dice) {
    client.run("RPUSH " + dice.name("key", 8) + " job");
  };
  const Role consumer = [](SocketClient& client, Dice&) {
    const std::string reply = client.run("BLPOP" + all_keys() + " 0");
    expect(reply.ends_with(bulk("job")), reply);
  };
  contend(server, {producer, consumer, producer, consumer});
  CHECK(server.run("DBSIZE") == integer(0));
}

}  // namespace
}  // namespace mayfly::test
