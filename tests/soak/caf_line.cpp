#include <caf/actor_system_config.hpp>

#include "mayfly/client.h"
#include "tests/soak/line.h"
#include "tests/support/socket_client.h"

namespace mayfly::test::soak {
namespace {

resp::Reply converted(const client::Reply& reply) {
  using enum client::Reply::Kind;
  if (reply.kind == null) return {};
  if (reply.kind == error) return {resp::Type::error, reply.text};
  if (reply.kind != list && reply.kind != map) return {resp::Type::bulk, reply.text, reply.number};
  resp::Reply array{resp::Type::array};
  for (const client::Reply& element : reply.elements) array.elements.push_back(converted(element));
  return array;
}

client::Options options_for(const Ports& ports) {
  client::Options options{.port = ports.caf,
                          .database = checked_database,
                          .patience = SocketClient::patience,
                          .reconnect = false,
                          .password = password};
  if (ports.caf_has_tls) options.tls = {.ca_file = ports.certificate};
  return options;
}

/// A node of its own, so that its socket goes with it.
class CafLine final : public Line {
 public:
  explicit CafLine(const Ports& ports)
      : system_(configured(config_)),
        client_(unless_lost(client::Client::connect(system_, options_for(ports)))) {}

  void write(const std::vector<Words>& requests) override {
    client::Batch<client::Command> batch;
    for (const Words& request : requests) batch.calls.push_back({request});
    for (const auto& outcome : unless_lost(client_.ask(std::move(batch)))) {
      replies_.push_back(outcome
                             ? converted(*outcome)
                             : resp::Reply{resp::Type::error, client::text_of(outcome.error())});
    }
  }

  resp::Reply read_any() override {
    resp::Reply reply = std::move(replies_.at(0));
    replies_.pop_front();
    return reply;
  }

 private:
  static caf::actor_system_config& configured(caf::actor_system_config& config) {
    client::configure(config);
    return config.set("scheduler.policy", caf::atom("sharing")).set("scheduler.max-threads", 1);
  }

  template <class Result>
  static Result unless_lost(caf::expected<Result> outcome) {
    if (!outcome) throw Lost(client::text_of(outcome.error()));
    return std::move(*outcome);
  }

  caf::actor_system_config config_;
  caf::actor_system system_;
  client::Client client_;
  std::deque<resp::Reply> replies_;
};

}  // namespace

std::unique_ptr<Line> open_caf_line(const Ports& ports) { return std::make_unique<CafLine>(ports); }

}  // namespace mayfly::test::soak
