#include <catch2/catch.hpp>

#include "resp/reader.h"
#include "tests/simulation/simulation.h"

namespace mayfly::test {
namespace {

/// Four cores or sixteen, under each of several seeds.
struct Shuffled : Simulation {
  Shuffled() : Shuffled(GENERATE(range(1U, 13U))) {}
  explicit Shuffled(unsigned seed) : Simulation(seed % 4 == 0 ? 16 : 4, seed) {}

  std::vector<MemoryClient*> connect_many(std::size_t count) {
    std::vector<MemoryClient*> clients(count);
    for (MemoryClient*& client : clients) client = &connect();
    return clients;
  }
  void stir() {
    for (std::size_t turns = dice.below(4); turns > 0; --turns) step();
  }
};

std::string payload_of(std::string_view message) {
  return resp::read_reply(message).value().elements.back().text;
}

Words payloads_of(Words messages) {
  for (std::string& message : messages) message = payload_of(message);
  return messages;
}

std::string random_request(Dice& dice) {
  const auto key = [&] { return " " + dice.name("key", 6); };
  const auto pair = [&] { return key() + " " + dice.number(0, 999); };
  switch (dice.below(10)) {
    case 0: return "MSET" + pair() + pair() + pair();
    case 1: return "MSETNX" + pair() + pair();
    case 2: return "RENAME" + key() + key();
    case 3: return "COPY" + key() + key() + " REPLACE";
    case 4: return "DEL" + key() + key();
    case 5: return dice.chance(10) ? "FLUSHALL" : "DBSIZE";
    case 6:
    case 7: return "INCR" + key();
    default: return "MGET key0 key1 key2 key3 key4 key5";
  }
}

TEST_CASE("replies are those of one serial history, however the cores interleave") {
  Shuffled sim;
  const auto clients = sim.connect_many(7);
  MemoryClient& witness = sim.listener("SUBSCRIBE order");
  // Each request is followed by a PUBLISH that names it. The two are written together and are far
  // below a client's quota, so they share a batch, and the witness learns the order claimed.
  std::vector<std::pair<std::size_t, std::string>> requests;
  std::vector<Words> replies(clients.size());
  std::vector<std::size_t> owed(clients.size());
  const auto collect = [&](std::size_t who) {
    for (std::string& reply : clients[who]->take()) replies[who].push_back(std::move(reply));
  };
  while (requests.size() < 600) {
    const std::size_t who = sim.dice.below(clients.size());
    collect(who);
    if (owed[who] - replies[who].size() < 20) {
      clients[who]->write(requests.emplace_back(who, random_request(sim.dice)).second);
      clients[who]->write("PUBLISH order " + std::to_string(requests.size() - 1));
      owed[who] += 2;
    }
    sim.stir();
  }
  sim.settle();

  Rig serial(1);
  std::vector<Words> expected(clients.size());
  for (const std::string& index : payloads_of(witness.take())) {
    const auto& [who, request] = requests.at(std::stoul(index));
    expected[who].insert(expected[who].end(), {serial.run(request), integer(1)});
  }
  for (std::size_t who = 0; who < clients.size(); ++who) {
    collect(who);
    CHECK(replies[who].size() == owed[who]);
    CHECK(replies[who] == expected[who]);
  }
}

TEST_CASE("a key's events arrive in the order that they happened, on every core") {
  Shuffled sim;
  sim.run("CONFIG SET notify-keyspace-events KA");
  const auto listeners = sim.connect_many(4);
  for (MemoryClient* listener : listeners) sim.run(*listener, "SUBSCRIBE __keyspace@0__:key");
  const auto writers = sim.connect_many(4);
  for (int i = 0; i < 400; ++i) {
    writers[sim.dice.below(4)]->write(sim.dice.pick({"SET key v NX PX 1", "DEL key other"}));
    sim.clock.advance(std::chrono::microseconds(sim.dice.below(1500)));
    sim.stir();
  }
  sim.advance(store::Millis(5));
  sim.advance(store::Millis(5));

  const Words events = payloads_of(listeners[0]->take());
  REQUIRE(events.size() > 30);
  REQUIRE(events.size() % 3 == 0);
  for (std::size_t i = 0; i < events.size(); i += 3) {
    REQUIRE(events[i] + " " + events[i + 1] == "set expire");
    REQUIRE((events[i + 2] == "del" || events[i + 2] == "expired"));
  }
  for (std::size_t i = 1; i < 4; ++i) CHECK(payloads_of(listeners[i]->take()) == events);
}

TEST_CASE("one client's messages and events keep their order across partitions") {
  Shuffled sim;
  sim.run("CONFIG SET notify-keyspace-events E$");
  MemoryClient& listener = sim.listener("PSUBSCRIBE *");
  MemoryClient& writer = sim.connect();
  Words sent;
  for (int i = 0; i < 300; ++i) {
    const std::string& name = sent.emplace_back("n" + std::to_string(i));
    writer.write(sim.dice.chance(50) ? "SET " + name + " v" : "PUBLISH news " + name);
    sim.stir();
  }
  sim.settle();
  CHECK(payloads_of(listener.take()) == sent);
}

TEST_CASE("a subscriber gets just the messages between its confirmations") {
  Shuffled sim;
  MemoryClient& listener = sim.connect();
  const auto publishers = sim.connect_many(4);
  for (int i = 0; i < 600; ++i) {
    if (i % 20 == 0) listener.write(i % 40 == 0 ? "SUBSCRIBE news" : "UNSUBSCRIBE news");
    publishers[sim.dice.below(4)]->write("PUBLISH news x");
    sim.stir();
  }
  sim.settle();

  bool subscribed = false;
  std::int64_t undelivered = 0;
  for (MemoryClient* publisher : publishers) {
    for (const std::string& reply : publisher->take()) undelivered += reply == integer(1) ? 1 : 0;
  }
  CHECK(undelivered > 0);
  for (const std::string& push : listener.take()) {
    if (push == bulks({"message", "news", "x"})) {
      REQUIRE(subscribed);
      --undelivered;
    } else {
      subscribed = push.ends_with(integer(1));
    }
  }
  CHECK(undelivered == 0);
}

TEST_CASE("each subscriber of many cores gets its own channel's messages once and in order") {
  Simulation sim(70);
  std::vector<MemoryClient*> listeners;
  listeners.reserve(150);
  for (int i = 0; i < 150; ++i)
    listeners.push_back(&sim.listener("SUBSCRIBE " + std::to_string(i % 3)));
  MemoryClient& publisher = sim.connect();
  std::array<Words, 3> sent;
  for (int i = 0; i < 60; ++i) {
    const std::size_t channel = sim.dice.below(sent.size());
    publisher.write("PUBLISH " + std::to_string(channel) + " " +
                    sent[channel].emplace_back(std::to_string(i)));
  }
  sim.settle();
  for (std::size_t i = 0; i < listeners.size(); ++i)
    CHECK(payloads_of(listeners[i]->take()) == sent[i % 3]);
}

TEST_CASE("a subscriber's PING is answered after the messages published before it") {
  Shuffled sim;
  MemoryClient& listener = sim.listener("SUBSCRIBE news");
  MemoryClient& publisher = sim.connect();
  publisher.write("PUBLISH news x");
  while (publisher.take().empty()) sim.step();
  CHECK(sim.run(listener, "PING") == bulks({"message", "news", "x"}) + bulks({"pong", ""}));
}

TEST_CASE("a client that does not read is paused, and goes on when it does") {
  Simulation sim(4);
  MemoryClient& client = sim.connect();
  sim.run("SETRANGE big 99999 x");
  client.read_at_most(0);
  for (int i = 0; i < 500; ++i) client.write("GET big");
  client.write("SET done 1");
  client.end_input();
  sim.settle();
  CHECK(client.unsent() < 24U << 20);
  CHECK(sim.run("EXISTS done") == integer(0));

  client.read_at_most(SIZE_MAX);
  sim.settle();
  CHECK(client.take().size() == 501);
  CHECK(client.closed());
}

TEST_CASE("clients that vanish at any moment leave nothing behind") {
  Shuffled sim;
  const Words requests{"SUBSCRIBE a b", "PSUBSCRIBE *", "UNSUBSCRIBE", "PUBLISH a x", "RESET",
                       "HELLO 3",       "MSET a 1 b 2", "WATCH a b",   "MULTI",       "EXEC",
                       "BLPOP p q r 0", "BLPOP p 0",    "LPUSH q x",   "PING"};
  auto clients = sim.connect_many(8);
  std::vector<std::uint64_t> gone;
  for (int i = 0; i < 1000; ++i) {
    MemoryClient*& client = clients[sim.dice.below(clients.size())];
    client->write(sim.dice.pick(requests));
    sim.stir();
    if (!sim.dice.chance(20)) continue;
    sim.dice.chance(50) ? client->close() : client->end_input();
    gone.push_back(client->id());
    client = &sim.connect();
  }
  for (MemoryClient* client : clients) client->close();
  sim.settle();

  CHECK(sim.engine().client_count == 1);
  CHECK(sim.engine().bytes_in_post == 0);
  CHECK(sim.store().subscriptions.empty());
  CHECK_FALSE(sim.store().contested.any());
  CHECK_THAT(sim.run("INFO clients"), Catch::Contains("blocked_clients:0\r\n"));
  for (std::size_t core = 0; core < sim.engine().core_count(); ++core) {
    const actors::Core& home = sim.engine().core(static_cast<store::CoreId>(core));
    CHECK(std::ranges::none_of(gone, [&](auto id) { return home.find_client(id); }));
  }
}

TEST_CASE("large replies reach their own clients whole, alone in a batch or not") {
  Simulation server(GENERATE(1U, 3U), 1);
  const std::string large(100'000, 'v');
  MemoryClient& first = server.connect();
  MemoryClient& second = server.connect();
  first.write_words({"MSET", "a", large, "b", "small", "c", large + "c"});
  server.settle();
  first.take();

  const bool shared = GENERATE(false, true);
  const auto replies_to = [&](const Words& requests) {
    for (const std::string& request : requests) first.write(request);
    if (shared) second.write("GET c");
    server.settle();
    CHECK((second.take() == Words(shared ? 1 : 0, bulk(large + "c"))));
    return first.take();
  };
  CHECK((replies_to({"GET a"}) == Words{bulk(large)}));
  CHECK((replies_to({"GET a", "GET b"}) == Words{bulk(large), bulk("small")}));
  CHECK((replies_to({"GET a", "ECHO x", "GET a"}) == Words{bulk(large), bulk("x"), bulk(large)}));
  CHECK((replies_to({"MGET a b c"}) == Words{bulks({large, "small", large + "c"})}));
}

TEST_CASE("a PING in a transaction answers as the connection was at its EXEC") {
  Simulation server(GENERATE(1U, 3U), 1);
  MemoryClient& client = server.connect();
  for (const char* request : {"MULTI", "PING", "EXEC", "SUBSCRIBE news", "PING"}) {
    client.write(request);
  }
  server.settle();
  const Words replies = client.take();
  REQUIRE(replies.size() == 5);
  CHECK(replies[2] == "*1\r\n+PONG\r\n");
  CHECK(replies[4] == bulks({"pong", ""}));
}

}  // namespace
}  // namespace mayfly::test
