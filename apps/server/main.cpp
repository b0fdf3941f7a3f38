#include <spdlog/spdlog.h>

#include <stdexcept>

#include "apps/server/check.h"
#include "apps/server/config/protection.h"
#include "apps/server/flags.h"
#include "apps/server/log.h"
#include "apps/server/server.h"
#include "net/entrances.h"

namespace {

using namespace mayfly;

void start(store::Settings& settings, const config::PassedOver& passed_over) {
  config::protect(settings);
  server::open_log(settings);
  if (!passed_over.empty()) {
    spdlog::info("Passed over, since they only tune the insides of Redis or Valkey: {}",
                 fmt::join(passed_over, ", "));
  }
  try {
    server::serve(settings);
  } catch (const std::runtime_error& error) {
    if (!settings.logfile.empty()) spdlog::error("{}", error.what());
    throw;
  }
}

void check(store::Settings& settings) {
  config::protect(settings);
  net::tls_context_for(settings);
  server::check_data(settings);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    store::Settings settings;
    const auto [task, passed_over] = server::read_flags(argc, argv, settings);
    if (task == server::Task::check) check(settings);
    if (task == server::Task::serve) start(settings, passed_over);
    return 0;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "mayfly-server: {}\n", error.what());
    return 1;
  }
}
