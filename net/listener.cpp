#include "net/listener.h"

#include <spdlog/spdlog.h>

#include "net/binding.h"

namespace mayfly::net {

Listener::Listener(actors::Engine& engine, const Endpoint& endpoint, const TlsContext* tls,
                   Welcome welcome)
    : engine_(engine),
      tls_(tls),
      welcome_(std::move(welcome)),
      home_(engine.core(store::CoreId{})),
      protocol_(endpoint.protocol()),
      acceptor_(bound_acceptor(home_.loop().io(), endpoint)),
      pause_(home_.loop(), [this] { accept(); }) {}

void Listener::open() {
  acceptor_.listen();
  accept();
}

void Listener::close() {
  pause_.cancel();
  acceptor_.close();
}

void Listener::accept() {
  acceptor_.async_accept([this](std::error_code error, Socket socket) {
    if (error == asio::error::operation_aborted || !acceptor_.is_open()) return;
    if (error) {
      // Most likely out of descriptors, which trying again at once would not mend.
      spdlog::warn("Cannot accept a connection: {}", error.message());
      return pause_.set(std::chrono::milliseconds(500));
    }
    actors::Core& core = engine_.core(static_cast<store::CoreId>(dealt_++ % engine_.core_count()));
    if (&core == &home_) {
      welcome_(core, {std::move(socket), tls_});
    } else {
      core.post([this, &core, descriptor = socket.release()] {
        welcome_(core, {Socket(core.loop().io(), protocol_, descriptor), tls_});
      });
    }
    accept();
  });
}

}  // namespace mayfly::net
