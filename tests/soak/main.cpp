#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "tests/durability/workload.h"
#include "tests/soak/bystanders.h"
#include "tests/soak/ledger.h"
#include "tests/soak/life.h"
#include "tests/soak/orders.h"

namespace mayfly::test::soak {
namespace {

using namespace std::chrono_literals;

struct Options {
  unsigned seconds = 60;
  std::uint64_t seed = 1;
  unsigned pace = 0;
  std::string server = MAYFLY_SERVER;
};

/// Rounds of traffic, each followed by every check. For half of the time most rounds end the
/// server. The other half is one life, in which a leak can add up.
class Soak {
 public:
  explicit Soak(Options options) : options_(std::move(options)), dice_(options_.seed) {}

  void run() {
    const auto start = std::chrono::steady_clock::now();
    const auto elapsed = [&] { return std::chrono::steady_clock::now() - start; };
    start_server();
    ledger_.start_afresh(life_->line());
    Orders::create_feed(life_->line());
    life_->line().send({add_ballast(ballast)});

    constexpr std::array endings{SIGKILL, SIGTERM, SIGKILL, no_signal};
    while (rounds_ < endings.size() || elapsed() < 500ms * options_.seconds) {
      play_round(endings.at(rounds_ % endings.size()));
    }
    for (std::size_t n = 0; n < Gauge::fewest_readings || elapsed() < 1s * options_.seconds; ++n) {
      play_round(no_signal);
      life_->read_gauges();
    }
    report();
    for (const Gauge& gauge : life_->gauges()) gauge.check();
    life_->end(SIGTERM);
  }

  std::string describe_failure() const {
    return fmt::format("Seed {}, round {}. The server's log:\n{}", options_.seed, rounds_,
                       life_ ? life_->log() : "");
  }

 private:
  static constexpr int no_signal = 0;
  /// Keys that never change, so that snapshots and loads take a while.
  static constexpr std::int64_t ballast = 10'000;

  void start_server() {
    life_ = std::make_unique<Life>(options_.server, folder_.path(), dice_.chance(50));
  }

  void play_round(int signal) {
    ++rounds_;
    Round round(life_->ports(), options_.pace);
    for (const std::vector<Role>& roles : {ledger_.roles(), orders_.roles(), bystanders()}) {
      for (const Role& role : roles) round.add(role, dice_.below(SIZE_MAX));
    }
    round.play_for(1ms * dice_.between(100, 900));
    if (signal != no_signal) {
      round.expect_loss();
      life_->end(signal);
    }
    round.finish();
    if (signal != no_signal) {
      start_server();
      ++restarts_;
    }

    life_->await_quiet();
    ledger_.audit(life_->line());
    orders_.audit(life_->line());
    const auto kept =
        life_->line().run("EVAL \"redis.call('SELECT', 15) return redis.call('DBSIZE')\" 0");
    if (kept.number != ballast) throw Fault("the keys that never change now number " + kept.text);
  }

  void report() {
    fmt::print("{} rounds and {} restarts\n", rounds_, restarts_);
    fmt::print("{} operations in one order, with {} more of unknown outcome\n", ledger_.answered,
               ledger_.of_unknown_outcome);
    fmt::print("{} feed entries, each once\n", orders_.entries);
    fmt::print("In the last life: {} commands, {} connections, {} snapshots, {} readers cut off\n",
               life_->info("total_commands_processed"), life_->info("total_connections_received"),
               life_->info("rdb_saves"), life_->info("client_output_buffer_limit_disconnections"));
    for (const Gauge& gauge : life_->gauges()) {
      fmt::print("{} ended at {}, a change of {:+}\n", gauge.name, gauge.readings.back(),
                 gauge.growth());
    }
    if (ledger_.answered == 0 || orders_.entries == 0) throw Fault("nothing was checked");
  }

  Options options_;
  Dice dice_;
  TemporaryFolder folder_;
  std::unique_ptr<Life> life_;
  Ledger ledger_;
  Orders orders_;
  std::size_t rounds_ = 0;
  std::size_t restarts_ = 0;
};

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Puts a server of its own through every feature and many restarts, and checks it.");
  app.option_defaults()->always_capture_default();
  app.add_option("--seconds", options.seconds, "How long to run. It plays ten rounds at least.");
  app.add_option("--seed", options.seed, "Decides what clients send, though not their timing.");
  app.add_option("--pace", options.pace, "The most steps a second for each client. 0 is no limit.");
  app.add_option("--server", options.server, "The server program.")->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);
  options.server = std::filesystem::absolute(options.server);

  std::signal(SIGPIPE, SIG_IGN);
  Soak soak(options);
  try {
    soak.run();
    return 0;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "FAILED: {}\n{}", error.what(), soak.describe_failure());
    return 1;
  }
}

}  // namespace
}  // namespace mayfly::test::soak

int main(int argc, char** argv) try {
  return mayfly::test::soak::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "FAILED: %s\n", error.what());
  return 1;
}
