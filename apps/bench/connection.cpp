#include "connection.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <system_error>

#include "resp/writer.h"

namespace mayfly::bench {
namespace {

[[noreturn]] void fail(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

Descriptor connect_to(const Address& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw std::runtime_error(fmt::format("cannot find {}: {}", address.host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  for (; found != nullptr; found = found->ai_next) {
    Descriptor socket(::socket(found->ai_family, SOCK_STREAM, 0), "socket");
    if (connect(socket.number(), found->ai_addr, found->ai_addrlen) == 0) return socket;
  }
  fail(fmt::format("cannot connect to {}:{}", address.host, address.port));
}

const net::TlsContext& trusting_context() {
  static const auto context = net::TlsContext::for_client({}, net::TlsContext::Verify::never);
  return context;
}

}  // namespace

Descriptor::Descriptor(int number, const char* call) : number_(number) {
  if (number < 0) fail(call);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Connection::Connection(const Address& address)
    : socket_(connect_to(address)),
      transport_(descriptor(), address.tls ? &trusting_context() : nullptr, address.host) {
  const int on = 1;
  if (setsockopt(descriptor(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0) fail("setsockopt");
  if (address.tls) transport_.shake_hands(patience);
}

void Connection::send(std::string_view bytes) {
  while (true) {
    bytes.remove_prefix(transport_.write(bytes));
    if (bytes.empty()) return;
    check_transport();
    await(POLLOUT);
  }
}

void Connection::send_command(std::span<const std::string_view> words) {
  resp::Buffer request;
  resp::Writer(request, resp::Protocol::resp2).bulks(words);
  send(request.view());
}

std::size_t Connection::receive(std::size_t most) {
  std::size_t total = 0;
  for (bool more = true; more && total < most;) {
    std::span<char> room = input_.room(64 * 1024);
    room = room.first(std::min(most - total, room.size()));
    const std::size_t count = transport_.read(room);
    input_.commit(count);
    total += count;
    more = count == room.size();
  }
  if (total == 0) check_transport();
  return total;
}

void Connection::await(short event) {
  pollfd ready{.fd = descriptor(), .events = event};
  if (poll(&ready, 1, std::chrono::milliseconds(patience).count()) == 0) {
    throw std::runtime_error("the server stopped answering");
  }
}

void Connection::check_transport() const {
  if (transport_.state() != net::Transport::State::open) throw Disconnected();
}

resp::Reply Connection::read() {
  while (true) {
    std::string_view rest = input_.view();
    if (auto reply = resp::read_reply(rest)) {
      input_.consume(input_.size() - rest.size());
      if (reply->type != resp::Type::error) return std::move(*reply);
      throw std::runtime_error("the server answered " + reply->text);
    }
    await(POLLIN);
    receive();
  }
}

resp::Reply Connection::call(std::initializer_list<std::string_view> command) {
  send_command(command);
  return read();
}

}  // namespace mayfly::bench
