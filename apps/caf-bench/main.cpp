#include <CLI/CLI.hpp>

#include "apps/bench/program.h"
#include "apps/caf-bench/modes.h"

int main(int argc, char** argv) {
  using namespace mayfly::bench;
  CafLoad load;
  Schedule schedule;
  double timeout_seconds = 20;

  CLI::App app("Measures the CAF path on loopback for scripts/bench.", "mayfly-caf-bench");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1)->fallthrough();
  app.add_option("--port", load.port, "The gateway's port, or the echo actor's")->required();

  app.add_subcommand("serve-echo", "Publish a bare echo actor")->callback([&] {
    serve_echo(load.port);
  });
  for (const auto& [name, help, measure] :
       {std::tuple("echo", "Time round trips to the echo actor", &time_echo),
        std::tuple("get", "Time round trips of Get", &time_get),
        std::tuple("gets", "Send batches of Get", &load_gets),
        std::tuple("sets", "Send batches of Set with a lifetime", &load_sets)}) {
    auto* mode = app.add_subcommand(name, help);
    mode->add_option("--seconds", load.seconds, "Length of the run")->check(CLI::Range(0.001, 1e3));
    mode->add_option("--keys", load.keys, "Keys to draw from")->check(CLI::Range(1, 1'000'000'000));
    mode->callback([&load, run = measure] { print(run(load)); });
  }
  std::vector<std::string> steps;
  std::uint64_t first = 0;
  auto* commands = app.add_subcommand("load", "Send batches of Command, as mayfly-bench load does");
  commands->add_option("steps", steps, "Commands and their replies")->required();
  commands->add_option("--seconds", load.seconds, "Length of the run")
      ->check(CLI::Range(0.001, 1e3));
  commands->add_option("--pipeline", load.batch, "Operations a batch")
      ->check(CLI::Range(1, 10'000));
  commands->add_option("--first", first, "Number of the first operation");
  commands->callback([&] { print(load_commands(load, Operation(steps), first)); });

  auto* listen = app.add_subcommand("listen", "Time the events of keys that mayfly-bench planted");
  listen->add_option("--keys", schedule.keys, "Their number")->check(CLI::Range(1, 1'000'000'000));
  listen->add_option("--start-ms", schedule.start_ms, "Their first deadline")->required();
  listen->add_option("--window-ms", schedule.window_ms, "The time to their last");
  listen->add_option("--timeout", timeout_seconds, "Seconds to wait past that");
  listen->callback([&] { print(watch_expiry(load.port, schedule, timeout_seconds)); });
  return run_program(app, argc, argv);
}
