#include "net/arrival.h"

#include <netinet/tcp.h>

#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/steady_timer.hpp>
#include <sstream>

namespace mayfly::net {
namespace {

/// Discards input until the other side closes too, or a second has passed.
struct Lingering : std::enable_shared_from_this<Lingering> {
  explicit Lingering(Socket closing)
      : socket(std::move(closing)), patience(socket.get_executor(), std::chrono::seconds(1)) {}

  void discard() {
    socket.async_read_some(asio::buffer(bin),
                           [self = shared_from_this()](std::error_code error, std::size_t) {
                             self->discarded += self->bin.size();
                             if (!error && self->discarded < most_discarded) self->discard();
                           });
  }

  static constexpr std::size_t most_discarded = std::size_t{16} << 20;
  Socket socket;
  asio::steady_timer patience;
  std::array<char, std::size_t{8} << 10> bin;
  std::size_t discarded = 0;
};

template <class Endpoint>
std::string text_as(const Socket::endpoint_type& generic) {
  Endpoint endpoint;
  std::memcpy(endpoint.data(), generic.data(), std::min(generic.size(), endpoint.capacity()));
  endpoint.resize(generic.size());
  std::ostringstream text;
  text << endpoint;
  return text.str();
}

/// A peer that is gone already shows at the first read, and a Unix socket has no use for TCP's.
void try_option(Socket& socket, int level, int option, std::int64_t wanted) {
  const auto value = static_cast<int>(wanted);
  setsockopt(socket.native_handle(), level, option, &value, sizeof value);
}

}  // namespace

Arrival::Arrival(Socket accepted, const TlsContext* context)
    : socket(std::move(accepted)), tls(context) {
  std::error_code ignored;
  const auto local = socket.local_endpoint(ignored);
  if (local.protocol().family() == AF_UNIX) {
    remote_address = local_address = text_as<asio::local::stream_protocol::endpoint>(local) + ":0";
    return;
  }
  local_address = text_as<asio::ip::tcp::endpoint>(local);
  remote_address = text_as<asio::ip::tcp::endpoint>(socket.remote_endpoint(ignored));
  try_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

void Arrival::keep_alive(std::chrono::seconds idle, std::chrono::seconds apart) {
  try_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  try_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, idle.count());
  try_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, std::max<std::int64_t>(apart.count(), 1));
  try_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

void close_gently(Socket socket) {
  const auto lingering = std::make_shared<Lingering>(std::move(socket));
  lingering->patience.async_wait([weak = std::weak_ptr(lingering)](std::error_code) {
    if (const auto self = weak.lock()) self->socket.close();
  });
  lingering->discard();
}

}  // namespace mayfly::net
