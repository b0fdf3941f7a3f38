#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

#include "tests/gateway/site.h"

namespace mayfly::test {
namespace {

using namespace client;
using namespace std::chrono_literals;

std::string text(caf::expected<Value> outcome) { return got(std::move(outcome)).value_or("(nil)"); }

void await_reconnection(const Client& client) {
  REQUIRE(eventually([&] { return static_cast<bool>(client.ask(Command{{"PING"}})); }));
}

}  // namespace

TEST_CASE("a key typed into a socket expires, and a CAF actor in another process is told") {
  Site site;
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  const auto watch = got(outcome_of<Subscription>(
      self->request(client.store(), patience, Watch{"order:*", {"expired"}})));

  const auto before = std::chrono::system_clock::now();
  SocketClient telnet(site.port);
  telnet.write_raw("SET other x PX 1\r\nSET order:1 unpaid PX 50\r\n");
  const auto event = next<Event>(self);
  CHECK(event.subscription == watch);
  CHECK(event.name == "expired");
  CHECK(event.key == "order:1");
  CHECK(event.time >= before + 49ms);
  CHECK(event.time <= std::chrono::system_clock::now());
}

TEST_CASE("typed calls do what their commands do") {
  Site site;
  const Client client = site.connect();
  const std::string binary("a\0\r\n\xff", 5);

  CHECK(text(client.ask(Get{"k"})) == "(nil)");
  CHECK_FALSE(got(client.ask(Set{"k", "v", {}, Condition::if_present})));
  CHECK(got(client.ask(Set{"k", binary, {}, Condition::if_missing})));
  CHECK_FALSE(got(client.ask(Set{"k", "v", 1h, Condition::if_missing})));
  CHECK(text(client.ask(Get{"k"})) == binary);
  CHECK(site.run("GET k") == bulk(binary));

  CHECK(got(client.ask(TimeToLive{"k"})).exists);
  CHECK_FALSE(got(client.ask(TimeToLive{"k"})).left);
  CHECK(got(client.ask(Expire{"k", 1h})));
  CHECK(got(client.ask(TimeToLive{"k"})).left > 59min);
  CHECK(got(client.ask(Delete{"k"})));
  CHECK_FALSE(got(client.ask(Delete{"k"})));
  CHECK_FALSE(got(client.ask(TimeToLive{"k"})).exists);

  CHECK(got(client.ask(Increment{"n", -3})) == -3);
  CHECK(failed(client.ask(Set{"k", "v", 0ms}), Errc::refused, "ERR invalid expire time"));
  CHECK(site.node.system.render(client.ask(Command{{"GET"}}).error()) ==
        "mayfly: ERR wrong number of arguments for 'get' command");
  CHECK(failed(client.ask(Command{}), Errc::refused, "needs a name"));
  CHECK(failed(client.ask(Command{{"SUBSCRIBE", "a", "b"}}), Errc::refused, "Listen"));

  got(client.ask(Command{{"HSET", "h", "field", "value"}}));
  const Reply hash = got(client.ask(Command{{"HGETALL", "h"}}));
  CHECK(hash.kind == Reply::Kind::map);
  CHECK(hash.elements.at(1).text == "value");
  CHECK(got(client.ask(Command{{"EVAL", "return redis.call('GET', 'n')", "0"}})).text == "-3");
  CHECK(got(client.ask(Command{{"INFO", "server"}})).text.starts_with("# Server"));
}

TEST_CASE("a batch has an outcome for each call, in order") {
  Site site;
  const Client client = site.connect();
  CHECK(got(client.ask(Batch<Get>{})).empty());

  Batch<Set> sets;
  Batch<Get> gets;
  for (int i = 0; i < 5000; ++i) {
    sets.calls.push_back({std::to_string(i), std::string(4000, 'v') + std::to_string(i)});
    gets.calls.push_back({std::to_string(i)});
  }
  got(client.ask(sets));
  site.run("DEL 7");
  site.run("HSET 7 field value");
  const auto values = got(client.ask(gets));
  REQUIRE(values.size() == 5000);
  CHECK(failed(values[7], Errc::refused, "WRONGTYPE"));
  std::size_t right = 0;
  for (std::size_t i = 0; i < 5000; ++i) right += values[i] && *values[i] == sets.calls[i].value;
  CHECK(right == 4999);
}

TEST_CASE("a transaction runs whole or not at all") {
  Site site;
  const Client client = site.connect();
  const auto results = got(client.ask(Transaction{{Set{"a", "x"}, Increment{"a"}, Get{"a"}}}));
  CHECK(failed(results.at(1), Errc::refused, "not an integer"));
  CHECK(got(results.at(2)).text == "x");

  CHECK(
      failed(client.ask(Transaction{{Delete{"a"}, Command{{"NOPE"}}}}), Errc::refused, "unknown"));
  CHECK(failed(client.ask(Transaction{{Command{{"discard"}}, Delete{"a"}}}), Errc::refused));
  got(client.ask(Command{{"WATCH", "a"}}));
  site.run("SET a y");
  CHECK(failed(client.ask(Transaction{{Delete{"a"}}}), Errc::aborted));
  CHECK(site.run("GET a") == bulk("y"));
}

TEST_CASE("a blocking command holds up its own session only, for longer than its patience") {
  Site site;
  const Client blocked = site.connect({.port = site.caf_port, .patience = 1s});
  const caf::scoped_actor self(site.node.system);
  CHECK(got(blocked.ask(Command{{"BLPOP", "jobs", "1.5"}})).kind == Reply::Kind::null);

  auto pop = self->request(blocked.store(), patience, Command{{"BLPOP", "jobs", "0"}});
  auto later = self->request(blocked.store(), patience, Get{"after"});
  REQUIRE(eventually([&] { return site.info("blocked_clients") == 1; }));
  got(site.connect().ask(Batch<Command>{{{{"SET", "after", "1"}}, {{"RPUSH", "jobs", "a"}}}}));
  CHECK(got(outcome_of<Reply>(pop)).elements.at(1).text == "a");
  CHECK(text(outcome_of<Value>(later)) == "1");
}

TEST_CASE("subscriptions get what matches them until they end") {
  Site site;
  const Client client = site.connect({.port = site.caf_port, .database = 3});
  const caf::scoped_actor self(site.node.system);
  const auto me = caf::actor_cast<caf::actor>(self);
  CHECK(failed(client.ask(Watch{"*", {"expird"}, me}), Errc::refused, "unknown event 'expird'"));

  const Subscription own = got(client.ask(Watch{"a*", {}, me}));
  got(client.ask(Watch{"b*", {"del"}, me, true}));
  const Subscription first = got(client.ask(Listen{"news.*", me}));
  const Subscription second = got(client.ask(Listen{"news.*", me}));
  site.run("MSET a0 1 b0 1");
  got(client.ask(Set{"a3", "1"}));
  CHECK(next<Event>(self).database == 3);

  CHECK(got(client.ask(Unsubscribe{own})));
  CHECK_FALSE(got(client.ask(Unsubscribe{own})));
  CHECK(got(client.ask(Unsubscribe{first})));
  got(client.ask(Delete{"a3"}));
  site.run("DEL b0");
  CHECK(next<Event>(self).key == "b0");
  CHECK(site.run("PUBLISH news.today hello") == integer(1));
  const auto message = next<Message>(self);
  CHECK(message.subscription == second);
  CHECK(message.channel + " " + message.text == "news.today hello");
}

TEST_CASE("a subscriber that falls behind is told exactly how many events it missed") {
  Site site({"--client-output-buffer-limit", "pubsub 256kb 0 0"});
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(Watch{"*", {"set"}, caf::actor_cast<caf::actor>(self)}));

  constexpr std::uint64_t total = 20'000;
  Batch<Set> sets;
  for (std::uint64_t i = 0; i < total; ++i) sets.calls.push_back({std::to_string(i), "v"});
  got(site.connect().ask(sets));

  std::uint64_t place = 0;
  std::uint64_t missed = 0;
  std::uint64_t misplaced = 0;
  while (place < total) {
    self->receive([&](const Event& event) { misplaced += event.key != std::to_string(place++); },
                  [&](const Missed& gap) {
                    place += gap.count.value();
                    missed += gap.count.value();
                  },
                  caf::after(patience) >> [] { FAIL("events are lost"); });
  }
  CHECK(place == total);
  CHECK(misplaced == 0);
  CHECK(missed > total / 2);
  got(client.ask(Set{"again", "v"}));
  CHECK(next<Event>(self).key == "again");
}

TEST_CASE("a subscriber without a handler harms nobody, and a dead one is unsubscribed") {
  Site site;
  const Client client = site.connect();
  // The argument is there because CAF reads through a null pointer when a function has none.
  const auto ignore_all = [](caf::event_based_actor* self, int) {
    self->set_default_handler(caf::drop);
    return caf::behavior([](int) {});
  };
  const caf::actor deaf = site.node.system.spawn(ignore_all, 0);
  got(client.ask(Listen{"*", deaf}));
  for (int i = 0; i < 40; ++i) CHECK(got(client.ask(Command{{"PUBLISH", "c", "m"}})).number == 1);
  caf::anon_send_exit(deaf, caf::exit_reason::kill);
  CHECK(eventually([&] { return site.run("PUBSUB NUMPAT") == integer(0); }));
  CHECK(got(client.ask(Increment{"n"})) == 1);
}

TEST_CASE("after a restart the client subscribes again, and repeats nothing") {
  Site site;
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(Command{{"SELECT", "5"}}));
  got(client.ask(Watch{"*", {}, caf::actor_cast<caf::actor>(self)}));
  auto pop = self->request(client.store(), patience, Command{{"BLPOP", "jobs", "0"}});
  auto write = self->request(client.store(), patience, Increment{"n"});
  REQUIRE(eventually([&] { return site.info("blocked_clients") == 1; }));

  site.server->stop(SIGKILL);
  CHECK(failed(outcome_of<Reply>(pop), Errc::connection_lost));
  CHECK(failed(outcome_of<std::int64_t>(write), Errc::connection_lost));
  CHECK(failed(client.ask(Increment{"n"}), Errc::unreachable, "127.0.0.1 port"));

  site.start();
  CHECK_FALSE(next<Missed>(self).count);
  CHECK(got(client.ask(Increment{"n"})) == 1);
  CHECK(next<Event>(self).database == 5);
}

TEST_CASE("over TLS and with a password, clients carry large calls and outlast a restart") {
  ChildProcess issuer(words_of(
      "openssl req -x509 -newkey ed25519 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
      "-keyout key -out certificate"));
  REQUIRE(issuer.wait() == 0);
  const std::string certificate = issuer.folder() + "/certificate";
  Site site({"--requirepass", "secret", "--caf-tls", "yes", "--tls-auth-clients", "no",
             "--tls-cert-file", certificate, "--tls-key-file", issuer.folder() + "/key"});
  const Options options{.port = site.caf_port, .password = "secret", .tls = Tls{certificate}};
  const Client writer = site.connect(options);
  const Client reader = site.connect(options);

  // Enough at once for the server to pause its reading.
  const std::string value(300'000, 'x');
  const caf::scoped_actor self(site.node.system);
  for (int i = 0; i < 100; ++i) self->send(writer.store(), Set{std::to_string(i), value});
  for (int i = 0; i < 100; ++i) REQUIRE(next<bool>(self));
  CHECK((got(reader.ask(Get{"99"})) == value));

  site.server->stop();
  site.start();
  CHECK(eventually([&] { return writer.ask(Get{"99"}) && reader.ask(Get{"99"}); }));
}

TEST_CASE("a write meant for a transaction does not run in the next session") {
  Site site;
  const Client client = site.connect();
  const std::string id = got(client.ask(Command{{"CLIENT", "ID"}})).text;
  const caf::scoped_actor self(site.node.system);
  got(client.ask(Watch{"none", {}, caf::actor_cast<caf::actor>(self)}));
  got(client.ask(Command{{"WATCH", "a"}}));
  CHECK(site.run("CLIENT KILL ID " + id) == integer(1));
  next<Missed>(self);
  CHECK(failed(client.ask(Transaction{{Set{"a", "1"}}}), Errc::aborted, "connection was lost"));
  CHECK(text(client.ask(Get{"a"})) == "(nil)");
}

TEST_CASE("a new connection is in the database that the last one was really in") {
  const auto [commands, database] = GENERATE(table<Words, std::string>({
      {{"MULTI", "SELECT 3", "EXEC"}, "3"},
      {{"WATCH w", "SET w 1", "MULTI", "SELECT 3", "EXEC"}, "0"},
      {{"SELECT 2", "MULTI", "SELECT 3", "NONSENSE", "EXEC"}, "2"},
      {{"MULTI", "SELECT 3", "DISCARD", "MULTI", "EXEC"}, "0"},
  }));
  const bool batched = GENERATE(false, true);
  CAPTURE(commands, batched);
  Site site;
  const Client client = site.connect();
  Batch<Command> batch;
  for (const std::string& command : commands) batch.calls.push_back({words_of(command)});
  if (batched) {
    got(client.ask(batch));
  } else {
    for (const Command& command : batch.calls) client.ask(command);
  }

  const auto session = got(client.ask(Command{{"CLIENT", "ID"}})).number;
  REQUIRE(site.run("CLIENT KILL ID " + std::to_string(session)) == integer(1));
  std::string facts;
  REQUIRE(eventually([&] {
    const auto reply = client.ask(Command{{"CLIENT", "INFO"}});
    if (reply) facts = reply->text;
    return static_cast<bool>(reply);
  }));
  CHECK_THAT(facts, Catch::Contains(" db=" + database + " "));
}

TEST_CASE("a lost WATCH or MULTI refuses every call until it is ended") {
  const auto [opening, refused, ending] = GENERATE(table<std::string, Words, std::string>({
      {"MULTI", {"PING", "UNWATCH", "MULTI"}, "EXEC"},
      {"MULTI", {"PING"}, "DISCARD"},
      {"WATCH", {"PING", "MULTI", "UNWATCH"}, "EXEC"},
      {"WATCH", {"PING"}, "UNWATCH"},
      {"WATCH", {"PING"}, "DISCARD"},
  }));
  Site site;
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(Watch{"none", {}, caf::actor_cast<caf::actor>(self)}));
  got(client.ask(opening == "WATCH" ? Command{{opening, "a"}} : Command{{opening}}));
  site.server->stop(SIGKILL);
  CHECK_FALSE(client.ask(Get{"a"}));
  site.start();
  next<Missed>(self);

  CHECK(failed(client.ask(Command{{"SELECT", "1"}}), Errc::aborted));
  for (const std::string& name : refused) {
    CHECK(failed(client.ask(Command{{name}}), Errc::aborted, "send DISCARD"));
    CHECK(failed(client.ask(Set{"a", "1"}), Errc::aborted));
  }
  const auto last = client.ask(Command{{ending}});
  CHECK((ending == "EXEC" ? failed(last, Errc::aborted) : got(last).text == "OK"));
  CHECK(got(client.ask(Increment{"a"})) == 1);
  CHECK(site.run("GET a") == bulk("1"));
}

TEST_CASE("without reconnection, a lost connection ends calls and subscriptions") {
  Site site;
  site.run("XADD feed 1 a b");
  const Client client = site.connect({.port = site.caf_port, .reconnect = false});
  const caf::scoped_actor self(site.node.system);
  const auto me = caf::actor_cast<caf::actor>(self);
  got(client.ask(Watch{"none", {}, me}));
  got(client.ask(Follow{"feed", "", "", me}));
  CHECK(site.run("CLIENT KILL TYPE normal") == integer(2));
  CHECK(next<Ended>(self).subscription != next<Ended>(self).subscription);
  CHECK(failed(client.ask(Get{"a"}), Errc::unreachable));
}

TEST_CASE("a server that goes silent counts as lost, and is found again") {
  Site site;
  const Client client = site.connect({.port = site.caf_port, .patience = 500ms});
  kill(site.server->pid(), SIGSTOP);
  CHECK(eventually([&] { return !client.ask(Get{"k"}); }));
  kill(site.server->pid(), SIGCONT);
  await_reconnection(client);
  CHECK(eventually([&] { return site.clients() == 1; }));
}

TEST_CASE("destroying a client fails its calls and frees its session") {
  Site site;
  const caf::scoped_actor self(site.node.system);
  std::optional<Client> client = site.connect();
  auto pop = self->request(client->store(), patience, Command{{"BLPOP", "jobs", "0"}});
  REQUIRE(eventually([&] { return site.info("blocked_clients") == 1; }));
  const Store store = client->store();
  client.reset();
  CHECK(failed(outcome_of<Reply>(pop), Errc::connection_lost, "destroyed"));
  CHECK(outcome_of<Value>(self->request(store, patience, Get{"k"})).error() ==
        caf::sec::request_receiver_down);
  CHECK(eventually([&] { return site.clients() == 0; }));
}

TEST_CASE("calls past the client's limit are refused, and those before it are answered") {
  Site site;
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  self->send(client.store(), Command{{"BLPOP", "jobs", "0"}});
  for (int i = 1; i < 65536; ++i) caf::anon_send(client.store(), Increment{"n"});
  CHECK(failed(client.ask(Increment{"n"}), Errc::overloaded));
  site.run("RPUSH jobs a");
  CHECK(eventually([&] { return site.run("GET n") == bulk("65535"); }));
}

TEST_CASE("connecting fails with its cause") {
  Site site({"--maxclients", "2"});
  auto& system = site.node.system;
  CHECK(failed(Client::connect(system, {.port = free_port()}), Errc::unreachable, "no connection"));
  CHECK(failed(Client::connect(system, {.port = site.caf_port, .database = 99}), Errc::refused,
               "DB index is out of range"));

  std::vector<Client> clients;
  REQUIRE(eventually([&] {
    if (auto client = Client::connect(system, site.options()))
      clients.push_back(std::move(*client));
    return clients.size() == 2;
  }));
  CHECK(failed(Client::connect(system, site.options()), Errc::refused, "max number of clients"));

  CHECK(failed(Client::connect(system, {.port = site.port, .patience = 200ms}), Errc::unreachable));

  caf::actor_system_config plain;
  caf::actor_system unprepared(plain);
  CHECK(failed(Client::connect(unprepared, site.options()), Errc::not_configured));
}

TEST_CASE("a value past the limit gets the server's error, and the client carries on") {
  Site site({"--proto-max-bulk-len", "1mb"});
  const Client client = site.connect();
  const auto results = got(client.ask(
      Batch<Set>{{{"a", "1"}, {"b", std::string(std::size_t{2} << 20, 'x')}, {"c", "1"}}}));
  CHECK(got(results.at(0)));
  CHECK(failed(results.at(1), Errc::refused, "Protocol error"));
  CHECK(failed(results.at(2), Errc::connection_lost));
  await_reconnection(client);
  CHECK(site.run("DBSIZE") == integer(1));
}

}  // namespace mayfly::test
