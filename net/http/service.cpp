#include "net/http/service.h"

#include <spdlog/spdlog.h>

#include "actors/engine.h"
#include "net/http/site.h"
#include "store/shared/bind_address.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::net::http {
namespace {

std::string address_of_page(const std::string& bound, std::uint16_t port, bool has_tls) {
  std::string host = store::BindAddress(bound).host;
  if (host == "0.0.0.0" || host == "::") host = "localhost";
  if (host.contains(':')) host = "[" + host + "]";
  return fmt::format("{}://{}:{}/", has_tls ? "https" : "http", host, port);
}

}  // namespace

Service::Service(actors::Engine& engine, std::span<const std::string> addresses, SSL_CTX* tls)
    : lookout_(std::make_unique<actors::Lookout>(engine)),
      site_(std::make_unique<Site>(*lookout_, tls != nullptr)) {
  const std::uint16_t port = engine.store().settings.http_port;
  port_ = std::make_unique<Port>(addresses, port, tls, *site_);
  address_ = address_of_page(addresses.front(), port, tls != nullptr);
}

Service::~Service() = default;

void Service::start() {
  port_->start();
  spdlog::info("The page is at {}, beside /metrics and /healthz", address_);
}

}  // namespace mayfly::net::http
