#include "tests/gateway/site.h"

namespace mayfly::test {
namespace {

using namespace client;

Follow as_worker(const caf::scoped_actor& self) {
  return {"feed", "workers", "first", caf::actor_cast<caf::actor>(self)};
}

void add(const Site& site, int number) {
  site.run("XADD feed " + std::to_string(number) + "-0 key order:" + std::to_string(number));
}

bool comes_to_pending(const Site& site, int count) {
  return eventually(
      [&] { return site.run("XPENDING feed workers").starts_with("*4\r\n" + integer(count)); });
}

/// Takes the next entry without answering, so that it is not acknowledged.
std::pair<std::string, caf::response_promise> hold_next(const caf::scoped_actor& self) {
  std::pair<std::string, caf::response_promise> held;
  self->receive([&](const FeedEntry& entry) { held = {entry.id, self->make_response_promise()}; },
                caf::after(patience) >> [] { FAIL("no entry came"); });
  return held;
}

}  // namespace

TEST_CASE("a consumer gets old and new entries in order, and acknowledges by handling them") {
  Site site;
  const Client client = site.connect();
  Batch<Command> adds;
  for (int i = 1; i <= 500; ++i)
    adds.calls.push_back({{"XADD", "feed", std::to_string(i), "a", "b"}});
  got(client.ask(adds));

  const caf::scoped_actor self(site.node.system);
  const Subscription subscription = got(client.ask(as_worker(self)));
  for (int i = 1; i <= 500; ++i) REQUIRE(next<FeedEntry>(self).id == std::to_string(i) + "-0");
  add(site, 501);
  CHECK(next<FeedEntry>(self)["key"] == "order:501");
  CHECK(got(client.ask(Unsubscribe{subscription})));
  CHECK(site.run("XPENDING feed workers").starts_with("*4\r\n:0\r\n"));
  CHECK(eventually([&] { return site.clients() == 1; }));
}

TEST_CASE("a consumer gets the keys that expire into a feed, and the feed lets go of them") {
  Site site;
  REQUIRE(site.run("FEED.CREATE feed MATCH order:* ON expired WITHVALUES") == "+OK\r\n");
  site.run("SET order:1 early PX 1");
  REQUIRE(eventually([&] { return site.run("XLEN feed") == integer(1); }));
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(as_worker(self)));
  CHECK(next<FeedEntry>(self)["value"] == "early");

  site.run("SET other 1 PX 1");
  site.run("SET order:2 unpaid PX 5");
  const auto entry = next<FeedEntry>(self);
  CHECK(entry["event"] == "expired");
  CHECK(entry["key"] == "order:2");
  CHECK(entry["value"] == "unpaid");
  CHECK(eventually([&] { return site.run("XLEN feed") == integer(0); }));
}

TEST_CASE("a restarted consumer goes on with what it had not acknowledged") {
  Site site;
  for (int i = 1; i <= 4; ++i) add(site, i);
  {
    const Client client = site.connect();
    const caf::scoped_actor self(site.node.system);
    got(client.ask(as_worker(self)));
    hold_next(self);
    hold_next(self).second.deliver(caf::unit);
    hold_next(self).second.deliver(caf::make_error(caf::sec::runtime_error));
    hold_next(self);
    REQUIRE(comes_to_pending(site, 3));
  }
  REQUIRE(eventually([&] { return site.clients() == 0; }));
  site.run("XDEL feed 4-0");
  add(site, 5);

  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(as_worker(self)));
  for (const char* id : {"1-0", "3-0", "5-0"}) CHECK(next<FeedEntry>(self).id == id);
  CHECK(next<Missed>(self).count == 1U);
  CHECK(comes_to_pending(site, 0));
}

TEST_CASE("a consumer goes on after its sessions are cut, without getting twice what it holds") {
  Site site;
  add(site, 1);
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(as_worker(self)));
  auto held = hold_next(self);
  CHECK(site.run("CLIENT KILL TYPE normal") == integer(3));
  add(site, 2);
  CHECK(next<FeedEntry>(self).id == "2-0");
  REQUIRE(eventually([&] { return site.clients() == 3; }));
  held.second.deliver(true);
  // An acknowledgement that met the closed session brings its entry again.
  CHECK(eventually([&] {
    self->receive([](const FeedEntry&) {}, caf::after(std::chrono::milliseconds(0)) >> [] {});
    return site.run("XPENDING feed workers").starts_with("*4\r\n:0\r\n");
  }));
}

TEST_CASE("after the server is killed, a consumer goes on with what it had not acknowledged") {
  const TemporaryFolder data;
  Site site({"--appendonly", "yes", "--dir", data.path()});
  for (int i = 1; i <= 2; ++i) add(site, i);
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  got(client.ask(as_worker(self)));
  next<FeedEntry>(self);
  hold_next(self).second.deliver(caf::make_error(caf::sec::runtime_error));
  REQUIRE(comes_to_pending(site, 1));

  site.server->stop(SIGKILL);
  site.start();
  add(site, 3);
  std::set<std::string> ids;
  while (!ids.contains("3-0")) ids.insert(next<FeedEntry>(self).id);
  CHECK(ids == std::set<std::string>{"2-0", "3-0"});
  CHECK(comes_to_pending(site, 0));
}

TEST_CASE("without a group only new entries come, and a feed that is gone is reported") {
  Site site;
  const Client client = site.connect();
  const caf::scoped_actor self(site.node.system);
  const auto me = caf::actor_cast<caf::actor>(self);
  CHECK(failed(client.ask(Follow{"feed", "", "", me}), Errc::refused, "no such key"));
  CHECK(failed(client.ask(as_worker(self)), Errc::refused, "requires the key to exist"));
  CHECK(failed(client.ask(Follow{"feed", "workers", "", me}), Errc::refused, "go together"));

  add(site, 1);
  const Subscription plain = got(client.ask(Follow{"feed", "", "", me}));
  add(site, 2);
  CHECK(next<FeedEntry>(self).id == "2-0");
  got(client.ask(Unsubscribe{plain}));

  const Subscription grouped = got(client.ask(as_worker(self)));
  site.run("DEL feed");
  const auto ended = next<Ended>(self);
  CHECK(ended.subscription == grouped);
  CHECK(ended.cause == Errc::refused);
}

}  // namespace mayfly::test
