#include "mayfly/client.h"

#include <caf/io/middleman.hpp>
#include <caf/send.hpp>

#include "net/client/link.h"
#include "net/client/store_actor.h"
#include "net/client/wire.h"

namespace mayfly::client {

std::string text_of(const caf::error& error) {
  if (error.category() == error_category && error.context().match_elements<std::string>()) {
    return error.context().get_as<std::string>(0);
  }
  return error.category() == caf::atom("system") ? to_string(static_cast<caf::sec>(error.code()))
                                                 : to_string(error);
}

void configure(caf::actor_system_config& config) {
  config.load<caf::io::middleman>();
  wire::add_types(config);
  config.add_error_category(
      error_category, [](std::uint8_t code, caf::atom_value category, const caf::message& context) {
        return "mayfly: " + text_of(caf::error(code, category, context));
      });
}

caf::expected<Client> Client::connect(caf::actor_system& system, Options options) {
  if (!system.config().error_renderers.contains(error_category)) {
    return make_error(Errc::not_configured,
                      "call mayfly::client::configure before making the actor system");
  }
  if (options.patience < std::chrono::milliseconds(100)) {
    return make_error(Errc::refused, "ERR patience must be at least 100 ms");
  }
  const caf::actor actor = spawn_store_actor(system, std::move(options));
  Client client(caf::actor_cast<Store>(actor));
  caf::error failure;
  const caf::scoped_actor self(system, true);
  self->request(actor, caf::infinite, AwaitSession::value)
      .receive([](bool) {}, [&](caf::error& error) { failure = std::move(error); });
  if (failure) return failure;
  return client;
}

Client::~Client() {
  if (store_) caf::anon_send_exit(store_, caf::exit_reason::user_shutdown);
}

}  // namespace mayfly::client
