#include <sys/socket.h>

#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/io/basp/header.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/send.hpp>
#include <list>
#include <random>

#include "net/client/wire.h"
#include "tests/gateway/site.h"

namespace mayfly::test {
namespace {

namespace basp = caf::io::basp;
using namespace std::chrono_literals;
using client::Errc;
using Operation = basp::message_type;

constexpr std::size_t megabyte = std::size_t{1} << 20;

/// An ordinary CAF actor that talks to the gateway without the client library.
struct Stranger {
  Stranger(const Site& site, caf::actor_system& system)
      : gateway(got(system.middleman().remote_actor("127.0.0.1", site.caf_port))), self(system) {}

  template <class Result, class... Parts>
  caf::expected<Result> ask(Parts... parts) {
    return outcome_of<Result>(self->request(gateway, patience, std::move(parts)...));
  }
  void greet() { got(ask<wire::Hello>(wire::Hello{wire::version})); }
  std::string run(std::string packed) {
    return got(ask<wire::Replies>(wire::Commands{std::move(packed)})).packed;
  }

  caf::actor gateway;
  caf::scoped_actor self;
};

/// Writes CAF's frames itself, and reads only when told to.
class RawPeer {
 public:
  struct Frame {
    basp::header header;
    std::string payload;
  };

  explicit RawPeer(Site& site) : socket(site.caf_port), system_(site.node.system) {
    const std::string greeting = read().payload;
    caf::node_id server;
    std::vector<std::string> applications;
    caf::binary_deserializer(system_, greeting.data(), greeting.size())(server, applications,
                                                                        gateway);
  }

  template <class... Parts>
  std::string packed(Parts... parts) {
    std::vector<char> bytes;
    caf::binary_serializer(system_, bytes)(parts...);
    return {bytes.begin(), bytes.end()};
  }
  std::string header(Operation operation, std::size_t size, std::uint64_t id, caf::actor_id from,
                     caf::actor_id to) {
    return packed(basp::header(operation, 0, static_cast<std::uint32_t>(size), id, from, to));
  }
  std::string frame(const std::string& payload, caf::message_id id = caf::make_message_id()) {
    return header(Operation::direct_message, payload.size(), id.integer_value(), 1, gateway) +
           payload;
  }
  template <class Content>
  std::string payload(Content content) {
    return packed(std::vector<caf::strong_actor_ptr>(), caf::make_message(std::move(content)));
  }

  void shake_hands(const std::string& first_frames) {
    static std::uint32_t last_process = 0;
    const caf::node_id::default_data::host_id_type host{1, 2, 3};
    const std::string node = packed(caf::make_node_id(++last_process, host));
    socket.write_raw(header(Operation::client_handshake, node.size(), 0, 0, 0) + node +
                     first_frames);
  }
  void greet() { shake_hands(frame(payload(wire::Hello{wire::version}))); }

  Frame read() {
    Frame frame{};
    const std::string head = read(basp::header_size);
    caf::binary_deserializer(system_, head.data(), head.size())(frame.header);
    frame.payload = read(frame.header.payload_len);
    return frame;
  }

  SocketClient socket;
  caf::actor_id gateway = 0;

 private:
  std::string read(std::size_t size) const {
    std::string bytes(size, 0);
    REQUIRE(recv(socket.descriptor(), bytes.data(), size, MSG_WAITALL) == std::ssize(bytes));
    return bytes;
  }

  caf::actor_system& system_;
};

void check_unharmed(Site& site) {
  CHECK(got(site.connect().ask(client::Set{"probe", "1"})));
  CHECK(site.server->stop() == 0);
}

bool logged(const Site& site, std::string_view text) { return site.server->log().contains(text); }

}  // namespace

TEST_CASE("the gateway checks the message version, and serves no one before Hello") {
  Site site;
  Stranger stranger(site, site.node.system);
  CHECK(failed(stranger.ask<wire::Replies>(wire::Commands{"PING\r\n"}), Errc::unreachable));
  CHECK(failed(stranger.ask<wire::Hello>(wire::Hello{99}), Errc::incompatible,
               "version 1, and the client 99"));
  stranger.greet();
  CHECK(stranger.run("SET a 1\r\n\r\nGET a\r\n") == ok + bulk("1"));
  CHECK(stranger.run("*2\r\n$3\r\nGET").starts_with("-ERR Protocol error"));
  CHECK(next<wire::Closed>(stranger.self).cause == "the server closed the session");
}

TEST_CASE("a session can neither run nor subscribe before it has logged in") {
  Site site({"--requirepass", "secret", "--login-timeout", "60"});
  const auto member = site.connect({.port = site.caf_port, .password = "secret"});
  Stranger stranger(site, site.node.system);
  stranger.greet();
  const std::string refusal = error("NOAUTH Authentication required.");
  CHECK(stranger.run("PING\r\n") == refusal);
  CHECK(got(stranger.ask<wire::Replies>(wire::WatchKeys{1, "*"})).packed == refusal);
  CHECK(got(stranger.ask<wire::Replies>(wire::WatchChannels{2, "*"})).packed == refusal);
  CHECK(stranger.run("AUTH secret\r\nPUBLISH news hello\r\n") == ok + integer(0));
}

TEST_CASE("a peer that has not logged in may send only small frames") {
  Site site({"--requirepass", "secret", "--login-timeout", "3600"});
  RawPeer peer(site);
  peer.greet();
  peer.socket.write_raw(peer.header(Operation::direct_message, megabyte, 0, 1, peer.gateway));
  CHECK(peer.socket.wait_until_closed());
}

TEST_CASE("exit, kill and error messages and links do not end the gateway") {
  Site site;
  Stranger stranger(site, site.node.system);
  stranger.greet();
  for (const auto reason : {caf::exit_reason::user_shutdown, caf::exit_reason::kill}) {
    stranger.self->send_exit(stranger.gateway, reason);
    caf::anon_send_exit(stranger.gateway, reason);
    const caf::scoped_actor linked(site.node.system);
    linked->link_to(stranger.gateway);
    linked->fail_state(reason);
  }
  stranger.self->send(stranger.gateway, caf::make_error(caf::sec::unexpected_message));
  stranger.self->send(stranger.gateway, caf::down_msg{stranger.self.address(), {}});
  CHECK(stranger.run("PING\r\n") == "+PONG\r\n");
  check_unharmed(site);
}

TEST_CASE("requests of unknown types get an error, and others are ignored") {
  Site site;
  Stranger stranger(site, site.node.system);
  stranger.greet();
  stranger.self->send(stranger.gateway, 42, "text");
  CHECK(failed(stranger.ask<int>(42), Errc::incompatible, "only Mayfly's own"));
  CHECK(failed(stranger.ask<int>(wire::Ping{}, stranger.gateway), Errc::incompatible));
  CHECK(failed(stranger.ask<int>(wire::Closed{"not a request"}), Errc::incompatible));
  CHECK(failed(stranger.ask<int>(caf::sys_atom::value, caf::get_atom::value, std::string("info")),
               Errc::incompatible));

  RawPeer peer(site);
  peer.greet();
  const auto named = [&](std::string types) {
    return peer.packed(std::uint8_t{0}, std::uint16_t{0}, std::move(types));
  };
  std::string nested;
  for (int i = 0; i < 200'000; ++i) nested += named("@<>+@message").substr(1);
  peer.socket.write_raw(peer.frame(named("@<>+mayfly::Novel")) + peer.frame('\0' + nested) +
                        peer.frame(named("@<>+mayfly::Commands") + "\xff\xff\xff\xff\x0f") +
                        peer.frame(peer.payload(wire::Commands{"SET through 1\r\n"})));
  CHECK(eventually([&] { return site.run("GET through") == bulk("1"); }));
  CHECK(site.peak_resident_bytes() < 300 * megabyte);
  check_unharmed(site);
}

TEST_CASE("no priority or flag lets a message overtake its sender's handshake") {
  Site site;
  for (std::uint64_t flags = 0; flags < 16; ++flags) {
    RawPeer peer(site);
    const std::string hello = peer.payload(wire::Hello{wire::version});
    peer.shake_hands(peer.frame(hello, caf::message_id(flags << 60 | 1)) + peer.frame(hello) +
                     peer.frame(peer.payload(wire::Commands{"INCR n\r\n"})));
    CHECK(eventually([&] { return site.run("GET n") == bulk(std::to_string(flags + 1)); }));
  }
  check_unharmed(site);
}

TEST_CASE("a client that reads late gets every reply") {
  Site site;
  SocketClient(site.port).send({"SET", "big", std::string(megabyte, 'x')});
  RawPeer peer(site);
  peer.greet();
  constexpr int requests = 100;
  for (int i = 0; i < requests; ++i) {
    peer.socket.write_raw(peer.frame(peer.payload(wire::Commands{"GET big\r\n"})));
  }
  REQUIRE(eventually([&] { return site.info("keyspace_hits") > 0; }));
  for (int replies = 0; replies < requests;) replies += peer.read().payload.size() > megabyte;
  peer.socket.write_raw(peer.frame(peer.payload(wire::Commands{"ECHO last\r\n"})));
  CHECK(peer.read().payload.ends_with(bulk("last")));
}

TEST_CASE("remote spawn and configuration are refused") {
  Site site;
  Stranger stranger(site, site.node.system);
  auto& middleman = site.node.system.middleman();
  CHECK(failed(middleman.remote_spawn<caf::actor>(stranger.gateway.node(), "any", {}, patience),
               Errc::incompatible));

  const auto broker = middleman.named_broker<caf::io::basp_broker>(caf::atom("BASP"));
  CHECK(failed(
      outcome_of<int>(stranger.self->request(
          broker, patience, caf::forward_atom::value, stranger.gateway.node(),
          caf::atom("ConfigServ"), caf::make_message(caf::get_atom::value, std::string("*")))),
      Errc::incompatible));
  check_unharmed(site);
}

TEST_CASE("no actor but the gateway is ever heard from") {
  Site site;
  RawPeer peer(site);
  peer.greet();
  const std::string ping = peer.payload(wire::Ping{});
  for (caf::actor_id other = 1; other <= 64; ++other) {
    peer.socket.write_raw(peer.header(Operation::direct_message, ping.size(),
                                      caf::make_message_id(other).integer_value(), 1, other) +
                          ping);
  }
  peer.socket.write_raw(peer.frame(peer.payload(wire::WatchKeys{1, "*"})) +
                        peer.frame(peer.payload(wire::Credit{1, 1})) +
                        peer.frame(peer.payload(wire::Commands{"SET a 1\r\n"})));
  for (int messages = 0; messages < 1 + 64 + 3;) {
    const basp::header header = peer.read().header;
    if (header.operation == Operation::monitor_message) continue;
    REQUIRE(header.source_actor == peer.gateway);
    ++messages;
  }
}

TEST_CASE("a header that claims gigabytes reserves nothing") {
  Site site;
  RawPeer before_handshake(site);
  before_handshake.socket.write_raw(
      before_handshake.header(Operation::client_handshake, 4000 * megabyte, 0, 0, 0));
  CHECK(before_handshake.socket.wait_until_closed());

  RawPeer within(site);
  RawPeer past(site);
  for (const auto& [peer, size] : {std::pair(&within, 1000U), std::pair(&past, 4000U)}) {
    peer->greet();
    peer->socket.write_raw(
        peer->header(Operation::direct_message, size * megabyte, 0, 1, peer->gateway) + "x");
  }
  CHECK(past.socket.wait_until_closed());
  CHECK(logged(site, "passes client-query-buffer-limit"));
  CHECK(site.peak_resident_bytes() < 300 * megabyte);
  check_unharmed(site);
}

TEST_CASE("random bytes and damaged frames cost only their own connection") {
  Site site;
  const client::Client bystander = site.connect();
  std::mt19937 random(7);
  for (int round = 0; round < 20; ++round) {
    RawPeer peer(site);
    if (round % 2 == 0) peer.greet();
    std::string noise(4096, 0);
    for (char& byte : noise) byte = static_cast<char>(random());
    peer.socket.write_raw(noise);
    CHECK(peer.socket.wait_until_closed());
  }
  for (int round = 0; round < 300; ++round) {
    RawPeer peer(site);
    peer.greet();
    std::string frames = peer.frame(peer.payload(wire::WatchKeys{1, "*", "set"})) +
                         peer.frame(peer.payload(wire::Credit{1, 4})) +
                         peer.frame(peer.payload(wire::Commands{bulks({"SET", "a", "1"})})) +
                         peer.frame(peer.payload(wire::Unwatch{1}));
    for (int i = 0; i < 3; ++i) frames[random() % frames.size()] = static_cast<char>(random());
    peer.socket.write_raw(frames);
    shutdown(peer.socket.descriptor(), SHUT_WR);
    for (std::array<char, 4096> bin;
         recv(peer.socket.descriptor(), bin.data(), bin.size(), 0) > 0;) {
    }
  }
  CHECK(got(bystander.ask(client::Increment{"n"})) == 1);
  CHECK(eventually([&] { return site.clients() == 1; }));
  check_unharmed(site);
}

TEST_CASE("a client that floods requests and never reads is held in bounded memory") {
  Site site({"--client-query-buffer-limit", "8mb"});
  SocketClient(site.port).send({"SET", "big", std::string(megabyte / 4, 'x')});
  RawPeer peer(site);
  peer.greet();
  const std::string request = peer.frame(peer.payload(wire::Commands{bulks({"GET", "big"})}));
  std::string flood;
  for (int i = 0; i < 1000; ++i) flood += request;

  // Their replies would be 250 GB. It stops when the server does not read for a second.
  const timeval second{1, 0};
  setsockopt(peer.socket.descriptor(), SOL_SOCKET, SO_SNDTIMEO, &second, sizeof second);
  int rounds = 0;
  while (rounds < 1000 && send(peer.socket.descriptor(), flood.data(), flood.size(),
                               MSG_NOSIGNAL) == std::ssize(flood)) {
    ++rounds;
  }
  CHECK(rounds < 1000);
  CHECK(site.peak_resident_bytes() < 400 * megabyte);
  check_unharmed(site);
}

TEST_CASE("a session's unanswered requests, replies and subscriptions have limits") {
  Site site(
      {"--client-query-buffer-limit", "1mb", "--client-output-buffer-limit", "normal 4mb 0 0"});
  Stranger stranger(site, site.node.system);
  stranger.greet();
  stranger.self->send(stranger.gateway, wire::Commands{"BLPOP nothing 0\r\n"});
  for (int i = 0; i < 11; ++i) {
    stranger.self->send(stranger.gateway,
                        wire::Commands{bulks({"ECHO", std::string(100'000, 'x')})});
  }
  CHECK_THAT(next<wire::Closed>(stranger.self).cause, Catch::Contains("client-query-buffer-limit"));

  stranger.greet();
  stranger.run("SETRANGE big 3000000 x\r\n");
  stranger.self->send(stranger.gateway, wire::Commands{"GET big\r\nGET big\r\n"});
  CHECK_THAT(next<wire::Closed>(stranger.self).cause,
             Catch::Contains("client-output-buffer-limit"));

  stranger.greet();
  const auto watch = [&](std::uint64_t id, const std::string& pattern) {
    return got(stranger.ask<wire::Replies>(wire::WatchKeys{id, pattern})).packed;
  };
  CHECK(watch(0, std::string(70'000, '*')) == error("ERR the pattern and event names pass 64 KB"));
  CHECK(watch(0, "a") == ok);
  CHECK(watch(0, "a") == error("ERR that subscription ID is in use"));
  for (std::uint64_t id = 1; id < 1024; ++id) watch(id, "a");
  CHECK(watch(1024, "a") == error("ERR a client may have 1024 subscriptions"));
}

TEST_CASE("all that a dead client held is freed") {
  Site site;
  const auto hold = [](Stranger& stranger) {
    stranger.greet();
    got(stranger.ask<wire::Replies>(wire::WatchChannels{1, "news"}));
    stranger.self->send(stranger.gateway, wire::Commands{"WATCH a\r\nBLPOP jobs 0\r\n"});
  };
  const auto holds = [&](std::int64_t count) {
    return eventually([&] {
      return site.clients() == count && site.info("blocked_clients") == count &&
             site.run("PUBSUB NUMPAT") == integer(count);
    });
  };
  SECTION("when its actor ends") {
    Stranger stranger(site, site.node.system);
    hold(stranger);
    REQUIRE(holds(1));
  }
  SECTION("when its connection ends") {
    RawPeer peer(site);
    peer.greet();
    peer.socket.write_raw(peer.frame(peer.payload(wire::WatchChannels{1, "news"})) +
                          peer.frame(peer.payload(wire::Commands{"BLPOP jobs 0\r\n"})));
    REQUIRE(holds(1));
  }
  CHECK(holds(0));
  site.run("RPUSH jobs a");
  CHECK(site.run("LLEN jobs") == integer(1));
}

TEST_CASE("peers are dealt to the cores in turn, and each gets BUSY during a script") {
  Site site({"--lua-time-limit", "20"});
  Node other_node;
  Stranger first(site, site.node.system);
  Stranger second(site, other_node.system);
  CHECK(first.gateway.node() != second.gateway.node());
  first.greet();
  second.greet();
  CHECK(first.run("SET shared 1\r\n") == ok);
  CHECK(second.run("GET shared\r\n") == bulk("1"));

  SocketClient scripter(site.port);
  scripter.write({"EVAL", "while true do end", "0"});
  REQUIRE(eventually([&] { return logged(site, "still running"); }));
  for (Stranger* peer : {&first, &second}) CHECK(peer->run("GET a\r\n").starts_with("-BUSY"));
  CHECK(first.run("SCRIPT KILL\r\n") == ok);
  CHECK_THAT(scripter.read(), Catch::Contains("killed"));
  check_unharmed(site);
}

TEST_CASE("maxclients bounds the peers of all cores together") {
  Site site({"--maxclients", "3"});
  std::list<RawPeer> peers;
  while (peers.size() < 3) peers.emplace_back(site);
  CHECK(SocketClient(site.caf_port).wait_until_closed());
}

TEST_CASE("a server that is told to stop says goodbye and exits 0") {
  Site site;
  Stranger stranger(site, site.node.system);
  stranger.greet();
  stranger.self->send(stranger.gateway, wire::Commands{"SHUTDOWN\r\n"});
  next<wire::Closed>(stranger.self);
  CHECK(site.server->wait() == 0);

  site.start();
  const client::Client client = site.connect();
  CHECK(site.server->stop(SIGTERM) == 0);
  CHECK_FALSE(client.ask(client::Get{"a"}));
}

TEST_CASE("the gateway listens where --bind says, and a port in use is named") {
  Site site;
  CHECK(failed(client::Client::connect(site.node.system, {"127.0.0.2", site.caf_port}),
               Errc::unreachable));
  const std::string taken = std::to_string(site.caf_port);
  ChildProcess second({SERVER_PROGRAM, "--port", std::to_string(free_port()), "--caf-port", taken});
  CHECK(second.wait() == 1);
  CHECK(second.log() ==
        "mayfly-server: cannot listen on 127.0.0.1 port " + taken + ": Address already in use\n");

  Site both({"--bind", "127.0.0.1 127.0.0.2"});
  const client::Client first = both.connect();
  CHECK(got(both.connect({"127.0.0.2", both.caf_port}).ask(client::Increment{"n"})) == 1);
  CHECK(got(first.ask(client::Increment{"n"})) == 2);
}

}  // namespace mayfly::test
