#include <CLI/CLI.hpp>

#include "drain.h"
#include "listen.h"
#include "load.h"
#include "program.h"

namespace mayfly::bench {
namespace {

constexpr const char* load_help =
    R"(Steps alternate between a command and the reply that it must get:
  mayfly-bench load --pipeline 64 --seconds 2 'SET key:{k:1000000} v' '+OK\r\n'
A reply is RESP with C escapes, whole or only its start, and ? stands for any byte of a string.
{name:range} becomes a 12-digit number below range, the same throughout one operation.
{name:range:8} has 8 digits.
It is random, except that {n:range} counts up, {each:range} visits all in a scattered order,
and {zipf:range} favours low numbers. {bytes:count} is that many letters v.)";

struct Options {
  Address address;
  Load load;
  std::vector<std::string> steps;
  Schedule schedule;
  double gets_per_second = 0;
  double bytes_per_second = 1e12;
  double timeout_seconds = 60;
  std::string feed;
};

void add_load(CLI::App& app, Options& options) {
  Load& load = options.load;
  auto* mode = app.add_subcommand("load", "Repeat an operation as fast as the server answers");
  mode->footer(load_help);
  mode->add_option("steps", options.steps, "Commands and their replies")->required();
  mode->add_option("--connections", load.connections, "Connections")->check(CLI::Range(1, 10'000));
  mode->add_option("--pipeline", load.pipeline, "Operations a batch")->check(CLI::Range(1, 10'000));
  mode->add_option("--first", load.first, "Number of the first operation");
  mode->add_flag("--resp3", load.resp3, "Begin each connection with HELLO 3");
  auto* subscription =
      mode->add_option("--subscription", load.subscription, "What subscribers send: SUBSCRIBE a b");
  mode->add_option("--subscribers", load.subscribers, "More connections, which only listen")
      ->check(CLI::Range(1, 10'000))
      ->needs(subscription);
  auto* length = mode->add_option_group("Length");
  length->require_option();
  length->add_option("--seconds", load.seconds, "Stop after this long")
      ->check(CLI::Range(0.001, 1e6))
      ->default_str("");
  length->add_option("--count", load.count, "Stop after this many operations")
      ->check(CLI::PositiveNumber)
      ->default_str("");
  mode->callback([&] { print(run_load(options.address, options.load, Operation(options.steps))); });
}

void add_expiry(CLI::App& app, Options& options) {
  Schedule& schedule = options.schedule;
  auto* planting = app.add_subcommand("plant", "Write keys that fall due soon, and print when");
  auto* draining = app.add_subcommand("drain", "Time the removal of planted keys");
  auto* listening = app.add_subcommand("listen", "Time the notifications of planted keys");
  for (auto* mode : {planting, draining, listening}) {
    mode->add_option("--keys", schedule.keys, "Planted keys")->check(CLI::Range(1, 1'000'000'000));
  }
  for (auto* mode : {planting, listening}) {
    mode->add_option("--window-ms", schedule.window_ms, "Time over which they fall due")
        ->check(CLI::Range(0, 3'600'000));
  }
  for (auto* mode : {draining, listening}) {
    mode->add_option("--start-ms", schedule.start_ms, "First deadline, as plant printed it")
        ->required();
    mode->add_option("--timeout", options.timeout_seconds, "Seconds to wait past the deadlines")
        ->check(CLI::PositiveNumber);
  }
  draining->add_option("--gets-per-second", options.gets_per_second, "GETs to time meanwhile")
      ->check(CLI::Range(0, 1'000'000));
  listening->add_option("--bytes-per-second", options.bytes_per_second, "Read no faster than this")
      ->check(CLI::PositiveNumber);
  listening->add_option("--feed", options.feed, "Read this feed's group `bench` instead");

  planting->callback([&] { print(plant(options.address, options.schedule)); });
  draining->callback([&] {
    print(watch_drain(options.address, options.schedule, options.gets_per_second,
                      options.timeout_seconds));
  });
  listening->callback([&] {
    print(listen(options.address, options.schedule, options.bytes_per_second,
                 options.timeout_seconds, options.feed));
  });
}

}  // namespace
}  // namespace mayfly::bench

int main(int argc, char** argv) {
  mayfly::bench::Options options;
  CLI::App app("A load client for any RESP server. Prints its figures as JSON.", "mayfly-bench");
  app.set_version_flag("--version", "mayfly-bench " MAYFLY_VERSION);
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1)->fallthrough();
  app.add_option("--host", options.address.host, "The server's host");
  app.add_option("--port", options.address.port, "The server's port");
  app.add_flag("--tls", options.address.tls, "Use TLS, without checking the server's certificate");
  add_load(app, options);
  add_expiry(app, options);
  return mayfly::bench::run_program(app, argc, argv);
}
