#include "net/client/dialer.h"

#include <openssl/crypto.h>

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/middleman_actor_impl.hpp>
#include <caf/send.hpp>
#include <map>
#include <mutex>

#include "net/transport/transport_scribe.h"

namespace mayfly::client {
namespace {

namespace network = caf::io::network;
using caf::io::middleman_actor;

/// Has a thread of its own, since connecting blocks.
class TlsDialer final : public caf::io::middleman_actor_impl {
 public:
  TlsDialer(caf::actor_config& config, caf::actor broker, const Options& options)
      : middleman_actor_impl(config, std::move(broker)),
        tls_(options.tls.value_or(Tls())),
        patience_(options.patience) {}

  void on_exit() override {
    middleman_actor_impl::on_exit();
    // CAF never joins this thread, so its own clean-up could race with OpenSSL's at exit.
    OPENSSL_thread_stop();
  }

 private:
  caf::expected<caf::io::scribe_ptr> connect(const std::string& host, std::uint16_t port) override {
    auto socket = network::invalid_native_socket;
    try {
      const auto context =
          net::TlsContext::for_client({tls_.cert_file, tls_.key_file, tls_.ca_file});
      auto connected = network::new_tcp_connection(host, port);
      if (!connected) return std::move(connected.error());
      socket = *connected;
      net::Transport transport(socket, &context,
                               tls_.server_name.empty() ? host : tls_.server_name);
      // Less than the caller's, so that the cause reaches it.
      transport.shake_hands(patience_ * 3 / 4);
      return caf::io::scribe_ptr(
          caf::make_counted<net::TransportScribe>(system(), socket, std::move(transport)));
    } catch (const std::runtime_error& error) {
      if (socket != network::invalid_native_socket) network::close_socket(socket);
      return make_error(Errc::unreachable, "cannot reach " + host + " port " +
                                               std::to_string(port) + ": " + error.what());
    }
  }

  Tls tls_;
  std::chrono::milliseconds patience_;
};

}  // namespace

std::shared_ptr<middleman_actor> dialer_for(caf::actor_system& system, const Options& options) {
  if (!options.tls) return std::make_shared<middleman_actor>(system.middleman().actor_handle());

  static std::mutex mutex;
  static std::map<std::pair<caf::actor_system*, Tls>, std::weak_ptr<middleman_actor>> dialers;
  const std::lock_guard lock(mutex);
  std::erase_if(dialers, [](const auto& entry) { return entry.second.expired(); });
  auto& known = dialers[{&system, *options.tls}];
  if (auto dialer = known.lock()) return dialer;

  const auto broker = system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
  const auto dismiss = [](middleman_actor* dialer) {
    caf::anon_send_exit(*dialer, caf::exit_reason::kill);
    delete dialer;
  };
  std::shared_ptr<middleman_actor> dialer(
      new middleman_actor(system.spawn<TlsDialer, caf::detached + caf::hidden>(broker, options)),
      dismiss);
  known = dialer;
  return dialer;
}

}  // namespace mayfly::client
