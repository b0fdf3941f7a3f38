#include "apps/caf-bench/modes.h"

#include <fmt/format.h>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <random>

#include "apps/bench/pipeline.h"
#include "apps/bench/tally.h"
#include "mayfly/client.h"
#include "resp/reader.h"

namespace mayfly::bench {
namespace {

using namespace client;
using Self = caf::event_based_actor;

const std::string loopback = "127.0.0.1";

/// Both sides of every measurement use CAF's fastest settings for one core.
struct Node {
  static caf::actor_system_config& tuned(caf::actor_system_config& config) {
    configure(config);
    config.set("scheduler.policy", caf::atom("sharing"));
    config.set("scheduler.max-threads", 1);
    config.set("middleman.workers", 0);
    return config;
  }

  template <class Result>
  Result checked(caf::expected<Result> outcome) {
    if (!outcome) throw std::runtime_error(system.render(outcome.error()));
    return std::move(*outcome);
  }
  Client connect(std::uint16_t port) { return checked(Client::connect(system, {loopback, port})); }

  /// Runs an actor to its end.
  void run(const std::function<caf::behavior(Self*)>& body) {
    const caf::scoped_actor self(system);
    self->spawn<caf::monitored>([&body](Self* actor) { return body(actor); });
    self->receive([this](const caf::down_msg& down) {
      if (down.reason) throw std::runtime_error(system.render(down.reason));
    });
  }

  caf::actor_system_config config;
  caf::actor_system system{tuned(config)};
};

class Keys {
 public:
  explicit Keys(std::uint64_t count) : pick_(0, count - 1) {}

  std::uint64_t draw() { return pick_(random_); }
  static std::string name(std::uint64_t key) { return numbered("key:000000000000", key); }
  static std::string value(std::uint64_t key) { return numbered(blank_value, key); }

 private:
  static constexpr std::string_view blank_value = "vvvvvvvvvvvvvvvvvvvv000000000000";

  static std::string numbered(std::string_view blank, std::uint64_t key) {
    std::string text(blank);
    const fmt::format_int digits(key);
    std::copy_n(digits.data(), digits.size(), text.data() + text.size() - digits.size());
    return text;
  }

  std::mt19937_64 random_{std::random_device()()};
  std::uniform_int_distribution<std::uint64_t> pick_;
};

/// Sends one request, and calls back with whether its answer was right.
using Round = std::function<void(Self*, std::function<void(bool)>)>;

Figures repeat(Node& node, double seconds, std::size_t outstanding, std::size_t operations_a_round,
               const Round& round) {
  std::vector<double> latencies;
  const std::clock_t cpu_before = std::clock();
  const auto start = Clock::now();
  std::function<void(Self*)> next = [&](Self* self) {
    const auto sent = Clock::now();
    if (Seconds(sent - start).count() > seconds) return;
    round(self, [&, self, sent](bool right) {
      if (!right) return self->quit(make_error(Errc::refused, "a reply was wrong"));
      latencies.push_back(Milliseconds(Clock::now() - sent).count());
      next(self);
    });
  };
  node.run([&](Self* self) {
    for (std::size_t i = 0; i < outstanding; ++i) next(self);
    return caf::behavior();
  });

  Figures figures{
      {"operations", static_cast<double>(latencies.size() * operations_a_round)},
      {"elapsed_s", Seconds(Clock::now() - start).count()},
      {"client_cpu_s", static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC}};
  add_latencies(figures, std::move(latencies));
  return figures;
}

template <class Call, class Make, class Check>
Figures load_batches(const CafLoad& load, Make make, Check check) {
  Node node;
  const Client client = node.connect(load.port);
  Keys keys(load.keys);
  return repeat(node, load.seconds, load.outstanding, load.batch, [&](Self* self, auto done) {
    std::vector<std::uint64_t> drawn(load.batch);
    Batch<Call> batch;
    batch.calls.reserve(load.batch);
    for (std::uint64_t& key : drawn) batch.calls.push_back(make(key = keys.draw()));
    self->request(client.store(), caf::infinite, std::move(batch))
        .then([drawn = std::move(drawn), done, check](const typename Batch<Call>::Result& results) {
          done(std::ranges::equal(results, drawn, check));
        });
  });
}

}  // namespace

void serve_echo(std::uint16_t port) {
  Node node;
  node.run([&](Self* self) -> caf::behavior {
    const auto published =
        node.system.middleman().publish(caf::actor(self), port, loopback.c_str());
    if (!published) self->quit(published.error());
    return {[](std::string& text) { return std::move(text); }};
  });
}

Figures time_echo(const CafLoad& load) {
  Node node;
  const caf::actor echo = node.checked(node.system.middleman().remote_actor(loopback, load.port));
  Keys keys(load.keys);
  return repeat(node, load.seconds, 1, 1, [&](Self* self, auto done) {
    const std::uint64_t key = keys.draw();
    self->request(echo, caf::infinite, Keys::name(key)).then([key, done](const std::string& text) {
      done(text == Keys::name(key));
    });
  });
}

Figures time_get(const CafLoad& load) {
  Node node;
  const Client client = node.connect(load.port);
  Keys keys(load.keys);
  return repeat(node, load.seconds, 1, 1, [&](Self* self, auto done) {
    const std::uint64_t key = keys.draw();
    self->request(client.store(), caf::infinite, Get{Keys::name(key)})
        .then([key, done](const Value& value) { done(value == Keys::value(key)); });
  });
}

Figures load_gets(const CafLoad& load) {
  return load_batches<Get>(
      load, [](std::uint64_t key) { return Get{Keys::name(key)}; },
      [](const auto& value, std::uint64_t key) { return value && *value == Keys::value(key); });
}

Figures load_sets(const CafLoad& load) {
  return load_batches<Set>(
      load,
      [](std::uint64_t key) {
        return Set{Keys::name(key), Keys::value(key), std::chrono::hours(1)};
      },
      [](const auto& stored, std::uint64_t) { return stored && *stored; });
}

Figures load_commands(const CafLoad& load, const Operation& operation, std::uint64_t first) {
  Node node;
  const Client client = node.connect(load.port);
  Pipeline pipeline(operation, load.batch);
  return repeat(node, load.seconds, load.outstanding, load.batch, [&](Self* self, auto done) {
    std::string_view requests =
        pipeline.prepare(std::exchange(first, first + load.batch), load.batch);
    Batch<Command> batch;
    batch.calls.reserve(load.batch);
    while (const auto header = resp::read_token(requests)) {
      auto& words = batch.calls.emplace_back().words;
      words.resize(static_cast<std::size_t>(header->children()));
      for (std::string& word : words) word = resp::read_token(requests).value().text;
    }
    self->request(client.store(), caf::infinite, std::move(batch))
        .then([done](const Results<Reply>& results) {
          done(std::ranges::all_of(results,
                                   [](const auto& reply) { return static_cast<bool>(reply); }));
        });
  });
}

Figures watch_expiry(std::uint16_t port, const Schedule& schedule, double timeout_seconds) {
  Node node;
  const Client client = node.connect(port);
  Tally tally(schedule);
  const Milliseconds end = Milliseconds(schedule.window_ms) + Seconds(timeout_seconds);
  node.run([&](Self* self) -> caf::behavior {
    self->request(client.store(), caf::infinite, Watch{"*", {"expired"}}).then([&](Subscription) {
      schedule.require_ahead();
    });
    self->delayed_send(
        self, std::chrono::ceil<std::chrono::milliseconds>(end - Milliseconds(schedule.now())),
        caf::timeout_atom::value);
    return {
        [&, self](const Event& event) {
          tally.add(event.key, schedule.now());
          if (tally.complete()) self->quit();
        },
        // They show in the tally as keys that were not announced.
        [](const Missed&) {},
        [self](caf::timeout_atom) { self->quit(); },
    };
  });
  return tally.figures(schedule.now());
}

}  // namespace mayfly::bench
