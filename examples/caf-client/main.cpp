// Subscribes to expiries, sets a key with a short lifetime, and prints the event.

#include <mayfly/client.h>

#include <caf/all.hpp>
#include <charconv>
#include <print>

using namespace mayfly::client;
using namespace std::chrono_literals;

namespace {

caf::behavior await_expiry(caf::event_based_actor* self, Store store) {
  // A request that fails ends this actor with its error.
  self->request(store, 5s, Watch{"example:*", {"expired"}}).then([=](Subscription) {
    self->request(store, 5s, Set{"example:order", "unpaid", 200ms}).then([](bool) {});
  });
  return {
      [=](const Event& event) {
        std::println("{} {}", event.name, event.key);
        self->quit();
      },
      [=](const Missed&) { self->quit(make_error(Errc::connection_lost, "missed the event")); },
  };
}

bool read_port(std::string_view text, std::uint16_t& port) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  return error == std::errc() && end == text.end();
}

caf::error run(caf::actor_system& system, const Options& options) {
  const auto client = Client::connect(system, options);
  if (!client) return client.error();

  caf::error outcome;
  const caf::scoped_actor self(system);
  const caf::actor subscriber = self->spawn<caf::monitored>(await_expiry, client->store());
  self->receive([&](const caf::down_msg& down) { outcome = down.reason; },
                caf::after(10s) >>
                    [&] {
                      outcome = caf::sec::request_timeout;
                      self->send_exit(subscriber, caf::exit_reason::user_shutdown);
                    });
  return outcome;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  if (argc != 3 || !read_port(argv[2], options.port)) {
    std::println(stderr, "usage: caf-client HOST PORT");
    return 2;
  }
  options.host = argv[1];

  caf::actor_system_config config;
  configure(config);
  caf::actor_system system(config);
  const caf::error error = run(system, options);
  if (error) std::println(stderr, "caf-client: {}", text_of(error));
  return error ? 1 : 0;
}
