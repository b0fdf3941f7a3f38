#include "tests/support/socket_client.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

#include "resp/reader.h"

namespace mayfly::test {
namespace {

/// A socket on which `attach`, which is bind or connect, has succeeded.
int loopback_socket(std::uint16_t port, int (*attach)(int, const sockaddr*, socklen_t)) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  const int socket = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (attach(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return socket;
  }
  const int cause = errno;
  close(socket);
  throw std::system_error(cause, std::generic_category(), "port " + std::to_string(port));
}

}  // namespace

std::uint16_t free_port() {
  const int socket = loopback_socket(0, bind);
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  close(socket);
  return ntohs(address.sin_port);
}

SocketClient::SocketClient(std::uint16_t port) : socket_(loopback_socket(port, connect)) {
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

SocketClient::~SocketClient() { close(socket_); }

std::string SocketClient::send(const Words& words) {
  write(words);
  return read();
}

bool SocketClient::write_raw(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

std::string SocketClient::read() {
  if (auto reply = try_read(patience)) return std::move(*reply);
  throw std::runtime_error(closed_ ? "the server closed the connection" : "no reply came in time");
}

std::optional<std::string> SocketClient::try_read(Timeout timeout) {
  do {
    std::string_view unread = input_.view();
    if (const auto bytes = resp::skip_reply(unread)) {
      std::string reply(*bytes);
      input_.consume(reply.size());
      return reply;
    }
  } while (receive(timeout));
  return std::nullopt;
}

bool SocketClient::wait_until_closed(Timeout timeout) {
  while (receive(timeout)) input_.clear();
  return closed_;
}

bool SocketClient::receive(Timeout timeout) {
  pollfd readable{socket_, POLLIN, 0};
  if (TEMP_FAILURE_RETRY(poll(&readable, 1, static_cast<int>(timeout.count()))) <= 0) return false;
  const auto room = input_.room(64 * 1024);
  const ssize_t received = recv(socket_, room.data(), room.size(), 0);
  closed_ = received <= 0;
  if (!closed_) input_.commit(static_cast<std::size_t>(received));
  return !closed_;
}

}  // namespace mayfly::test
