#pragma once

#include <fmt/format.h>

#include <asio/basic_socket_acceptor.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <string>
#include <system_error>

/// Taking an address, as every port of the server does it.
namespace mayfly::net {

/// Throws std::system_error.
inline asio::ip::tcp::endpoint resolve_to_bind(asio::io_context& io, const std::string& host,
                                               std::uint16_t port) {
  using Resolver = asio::ip::tcp::resolver;
  const auto flags = Resolver::passive | Resolver::numeric_service;
  return *Resolver(io).resolve(host, std::to_string(port), flags).begin();
}

/// It refuses connections until it is told to listen. Throws std::system_error.
template <class Endpoint>
auto bound_acceptor(asio::io_context& io, const Endpoint& endpoint) {
  asio::basic_socket_acceptor<typename Endpoint::protocol_type> acceptor(io, endpoint.protocol());
  acceptor.set_option(asio::socket_base::reuse_address(true));
  if (endpoint.protocol().family() == AF_INET6) acceptor.set_option(asio::ip::v6_only(true));
  acceptor.bind(endpoint);
  return acceptor;
}

inline std::string cannot_listen(std::string_view address, std::uint16_t port,
                                 const std::system_error& error) {
  return fmt::format("cannot listen on {} port {}: {}", address, port, error.code().message());
}

}  // namespace mayfly::net
