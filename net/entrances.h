#pragma once

#include <list>
#include <optional>

#include "net/listener.h"
#include "net/socket_file.h"

namespace mayfly::store {
struct Settings;
}

namespace mayfly::net {

/// Nothing if no port has TLS. Throws std::runtime_error, naming the file that is at fault.
std::optional<TlsContext> tls_context_for(const store::Settings& settings);

/// Every socket that the settings have the server listen on for RESP and for CAF.
class Entrances {
 public:
  /// Call before the engine starts. `gateway` gets the CAF port's connections, if that is on.
  /// Throws std::runtime_error, naming the address, file or setting at fault.
  Entrances(actors::Engine& engine, const Listener::Welcome& gateway);

  /// Where RESP is served, for the log.
  const std::string& description() const { return description_; }
  bool gateway_has_tls() const { return gateway_has_tls_; }
  /// Null unless `tls-port` is set.
  SSL_CTX* tls_port_context() const;
  /// The words of `bind` that this machine has.
  const std::vector<std::string>& addresses() const { return addresses_; }
  /// Call on the first core.
  void close();

 private:
  void listen_on_port(std::uint16_t port, bool tls, const Listener::Welcome& welcome);
  void listen_on_file();

  actors::Engine& engine_;
  const store::Settings& settings_;
  bool gateway_has_tls_;
  std::optional<TlsContext> tls_;
  std::list<Listener> listeners_;
  std::optional<SocketFile> socket_file_;
  /// The words of `bind`, less the optional ones that this machine lacks.
  std::vector<std::string> addresses_;
  std::string description_;
};

}  // namespace mayfly::net
