#pragma once

#include <memory>

#include "net/http/port.h"

namespace mayfly::actors {
class Engine;
class Lookout;
}  // namespace mayfly::actors

namespace mayfly::net::http {

class Site;

/// All that `http-port` turns on. It must outlive the engine's actors.
class Service {
 public:
  /// `tls` may be null. Throws std::runtime_error if it cannot listen.
  Service(actors::Engine& engine, std::span<const std::string> addresses, SSL_CTX* tls);
  ~Service();

  /// Logs the address.
  void start();
  /// Returns when its thread has ended.
  void stop() { port_.reset(); }

 private:
  std::unique_ptr<actors::Lookout> lookout_;
  std::unique_ptr<Site> site_;
  std::unique_ptr<Port> port_;
  std::string address_;
};

}  // namespace mayfly::net::http
