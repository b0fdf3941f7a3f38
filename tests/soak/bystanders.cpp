#include "tests/soak/bystanders.h"

#include <httplib.h>

#include "tests/durability/workload.h"
#include "tests/soak/fault.h"
#include "tests/support/socket_client.h"

namespace mayfly::test::soak {
namespace {

Workload workload_for(Player& player) {
  return {player.dice, std::chrono::floor<store::Millis>(std::chrono::system_clock::now()), false};
}

/// Many of these writes are malformed, so any reply will do.
void write_anything(Player& player) {
  const auto line = player.connect(player.dice.chance(50) ? Way::resp2 : Way::resp3);
  do {
    std::vector<Words> requests;
    for (std::size_t left = 1 + player.dice.below(8); left > 0; --left) {
      for (Words& request : workload_for(player).step()) {
        std::ranges::replace(request, std::string("FLUSHALL"), std::string("FLUSHDB"));
        requests.push_back(std::move(request));
      }
    }
    line->write(requests);
    for (std::size_t i = 0; i < requests.size(); ++i) line->read_any();
  } while (player.goes_on());
}

void leave_midway(Player& player) {
  const std::vector<std::vector<Words>> beginnings = {
      {{"SELECT", "0"}, workload_for(player).blocking_write(), {"PING"}},
      {{"WATCH", "a", "in", player.dice.name("absent", 1'000'000)}, {"MULTI"}, {"DEL", "a", "b"}},
      {{"PSUBSCRIBE", "__key*", player.dice.name("absent*", 1'000'000)}},
      {{"BLPOP", player.dice.name("absent", 1'000'000), "0"}},
  };
  const auto line = player.connect(player.dice.chance(80) ? Way::resp2 : Way::tls);
  line->write(beginnings[player.dice.below(beginnings.size())]);
  player.dawdle(10);
}

void hear_every_message(Player& player) {
  const auto subscriber = player.connect(Way::resp3);
  const auto publisher = player.connect();
  subscriber->run(player.dice.pick({"SUBSCRIBE news", "PSUBSCRIBE ne?s"}));
  std::size_t published = 0;
  std::size_t heard = 0;
  do {
    std::vector<Words> burst(1 + player.dice.below(30));
    for (Words& request : burst) request = {"PUBLISH", "news", std::to_string(published++)};
    publisher->send(burst);
    if (player.dice.chance(10)) player.dawdle(30);
    for (; heard < published; ++heard) {
      const std::string message = scalars_of(subscriber->read()).back();
      if (message != std::to_string(heard)) throw Fault("a message is out of turn: " + message);
    }
  } while (player.goes_on());
}

void stop_listening(Player& player) {
  constexpr int far_past_the_limit = 1000;
  const std::string channel = player.dice.name("noise", 1'000'000'000);
  const auto subscriber = player.connect();
  const auto publisher = player.connect();
  subscriber->run("SUBSCRIBE " + channel);
  const Words request{"PUBLISH", channel, std::string(256 << 10, 'x')};
  for (int sent = 0; publisher->send({request}).number > 0 && player.goes_on(); ++sent) {
    if (sent == far_past_the_limit) throw Fault("a subscriber that reads nothing is kept");
  }
  player.dawdle(500);
}

void read_slowly(Player& player) {
  const std::string value = player.dice.number(0, 999'999) + std::string(200'000, 'v');
  const auto line = player.connect(player.dice.chance(50) ? Way::resp2 : Way::tls);
  line->send({{"SET", "large", value, "EX", "1000"}});
  const std::vector<Words> requests(1 + player.dice.below(120), {"GET", "large"});
  line->write(requests);
  player.dawdle(300);
  for (std::size_t left = player.dice.below(requests.size() + 1); left > 0; --left) {
    if (line->read().text != value) throw Fault("a slow reader got another value");
    player.dawdle(2);
  }
}

void monitor(Player& player) {
  auto watcher = player.connect();
  const auto sender = player.connect();
  watcher->run("MONITOR");
  const Words marks{player.dice.name("first", 1'000'000'000),
                    player.dice.name("second", 1'000'000'000)};
  sender->send({{"EXISTS", marks[0]}, {"EXISTS", marks[1]}});
  try {
    for (const std::string& mark : marks) {
      while (!watcher->read().text.contains(mark)) {
      }
    }
  } catch (const Lost&) {
    // The others send enough to take a monitor past its output limit.
  }
  watcher.reset();
  player.dawdle(500);
}

void scrape(Player& player) {
  const std::string path = player.dice.pick({"/metrics", "/healthz", "/state?events=all"});
  const bool is_page = path.starts_with("/state");
  const Ports& ports = player.ports();
  httplib::Client client((is_page ? "https" : "http") +
                         ("://127.0.0.1:" + std::to_string(ports.http)));
  client.set_connection_timeout(SocketClient::patience);
  client.set_read_timeout(SocketClient::patience);
  if (is_page) {
    client.set_ca_cert_path(ports.certificate.c_str());
    client.set_basic_auth("default", password.c_str());
  }
  const httplib::Result answer = client.Get(path.c_str());
  // A server that is stopping may still answer, with 503.
  if (!answer || answer->status == 503) throw Lost("no answer to " + path);
  if (answer->status != 200) throw Fault(path + " gave " + answer->body);
  player.dawdle(100);
}

void operate(Player& player) {
  const auto line = player.connect();
  line->run(player.dice.pick({"INFO everything", "CLIENT LIST", "SCAN 0 COUNT 1000", "KEYS order:*",
                              "RANDOMKEY", "FEED.INFO feed", "PUBSUB CHANNELS", "SCRIPT FLUSH",
                              "SLOWLOG GET", "LATENCY LATEST", "CONFIG SET appendfsync everysec",
                              "CONFIG SET appendfsync always"}));
  if (player.dice.chance(3)) {
    // Refused if one is under way.
    line->write({{player.dice.pick({"SAVE", "BGSAVE", "BGREWRITEAOF"})}});
    line->read_any();
  }
  player.dawdle(30);
}

}  // namespace

std::vector<Role> bystanders() {
  return {write_anything, write_anything, leave_midway, hear_every_message,
          stop_listening, read_slowly,    monitor,      scrape,
          operate};
}

}  // namespace mayfly::test::soak
