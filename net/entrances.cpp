#include "net/entrances.h"

#include <spdlog/spdlog.h>

#include <asio/local/stream_protocol.hpp>
#include <ranges>

#include "net/binding.h"
#include "net/connection.h"
#include "store/shared/bind_address.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::net {
namespace {

bool gateway_wants_tls(const store::Settings& settings) {
  return settings.caf_port != 0 &&
         (settings.caf_tls == "auto" ? settings.tls_port != 0 : settings.caf_tls == "yes");
}

bool is_absent_here(const std::error_code& error) {
  const int code = error.value();
  return error.category() == asio::error::get_system_category() &&
         (code == EADDRNOTAVAIL || code == EAFNOSUPPORT || code == EPROTONOSUPPORT);
}

}  // namespace

std::optional<TlsContext> tls_context_for(const store::Settings& settings) {
  using enum TlsContext::Verify;
  if (settings.tls_port == 0 && !gateway_wants_tls(settings)) return std::nullopt;
  if (settings.tls_certificate.empty() || settings.tls_key.empty()) {
    throw std::runtime_error("TLS needs both tls-cert-file and tls-key-file");
  }
  const auto clients = settings.tls_auth_clients == "no"    ? never
                       : settings.tls_auth_clients == "yes" ? always
                                                            : if_shown;
  TlsContext context = TlsContext::for_server(
      {settings.tls_certificate, settings.tls_key, settings.tls_authorities}, clients);
  if (clients != never && settings.tls_authorities.empty()) {
    throw std::runtime_error(
        "TLS needs tls-ca-cert-file to check clients' certificates, or tls-auth-clients no");
  }
  return context;
}

Entrances::Entrances(actors::Engine& engine, const Listener::Welcome& gateway)
    : engine_(engine),
      settings_(engine.store().settings),
      gateway_has_tls_(gateway_wants_tls(settings_)),
      addresses_(settings_.bind) {
  tls_ = tls_context_for(settings_);
  listen_on_port(settings_.port, false, welcome_resp);
  listen_on_port(settings_.tls_port, true, welcome_resp);
  listen_on_port(settings_.caf_port, gateway_has_tls_, gateway);
  if (!settings_.unix_socket.empty()) listen_on_file();
  if (listeners_.empty()) {
    throw std::runtime_error(
        "there is nothing to listen on: set port, tls-port, caf-port or unixsocket");
  }

  const auto host_of = [](const std::string& word) { return store::BindAddress(word).host; };
  const auto hosts = addresses_ | std::views::transform(host_of) | std::ranges::to<std::vector>();
  std::vector<std::string> places;
  const auto mention = [&](std::string_view kind, std::uint16_t port) {
    if (port != 0) places.push_back(fmt::format("{} {} {}", fmt::join(hosts, " and "), kind, port));
  };
  mention("port", settings_.port);
  mention("TLS port", settings_.tls_port);
  if (socket_file_) places.push_back(settings_.unix_socket);
  if (places.empty()) mention("CAF port", settings_.caf_port);
  description_ = fmt::format("{}", fmt::join(places, ", "));
}

SSL_CTX* Entrances::tls_port_context() const {
  return tls_ && settings_.tls_port != 0 ? tls_->get() : nullptr;
}

void Entrances::close() {
  for (Listener& listener : listeners_) listener.close();
}

void Entrances::listen_on_port(std::uint16_t port, bool tls, const Listener::Welcome& welcome) {
  if (port == 0) return;
  asio::io_context& io = engine_.core(store::CoreId{}).loop().io();
  for (const std::string& word : std::exchange(addresses_, {})) {
    const store::BindAddress address(word);
    try {
      const auto endpoint = resolve_to_bind(io, address.host, port);
      listeners_.emplace_back(engine_, endpoint, tls ? &*tls_ : nullptr, welcome).open();
      addresses_.push_back(word);
    } catch (const std::system_error& error) {
      const std::string fault = cannot_listen(address.host, port, error);
      if (!address.optional || !is_absent_here(error.code())) throw std::runtime_error(fault);
      spdlog::info("Passing over an optional address: {}", fault);
    }
  }
  if (addresses_.empty()) throw std::runtime_error("this machine has none of bind's addresses");
}

void Entrances::listen_on_file() {
  const std::string& path = settings_.unix_socket;
  try {
    const asio::local::stream_protocol::endpoint endpoint(path);
    SocketFile::clear_if_stale(path);
    Listener& listener = listeners_.emplace_back(engine_, endpoint, nullptr, welcome_resp);
    // Nobody can connect yet, so there is no moment with wider permissions.
    socket_file_.emplace(path).restrict_to(settings_.unix_socket_mode);
    listener.open();
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", path, error.code().message()));
  }
}

}  // namespace mayfly::net
