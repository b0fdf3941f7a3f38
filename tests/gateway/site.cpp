#include "tests/gateway/site.h"

#include <fstream>
#include <thread>

#include "tests/support/server_choice.h"

namespace mayfly::test {
namespace {

caf::actor_system_config& configured(caf::actor_system_config& config) {
  client::configure(config);
  config.set("scheduler.policy", caf::atom("sharing"));
  config.set("scheduler.max-threads", 2);
  return config;
}

}  // namespace

Node::Node() : system(configured(config)) {}

Site::Site(Words flags) : flags_(std::move(flags)) {
  flags_.insert(flags_.begin(), {"--caf-port", std::to_string(caf_port), "--threads", "2",
                                 "--appendonly", "no", "--save", ""});
  start();
}

void Site::start() { server.emplace(server_program_or(SERVER_PROGRAM), flags_, port); }

client::Client Site::connect(const client::Options& chosen) {
  return got(client::Client::connect(node.system, chosen));
}

std::int64_t Site::info(const std::string& field) const {
  const std::string text = run("INFO everything");
  const std::size_t start = text.find("\n" + field + ":");
  REQUIRE(start != std::string::npos);
  return std::stoll(text.substr(start + field.size() + 2));
}

std::size_t Site::peak_resident_bytes() const {
  std::ifstream status("/proc/" + std::to_string(server->pid()) + "/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  std::size_t kilobytes = 0;
  REQUIRE(status >> kilobytes);
  return kilobytes << 10;
}

}  // namespace mayfly::test
