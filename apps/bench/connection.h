#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "net/transport/transport.h"
#include "resp/buffer.h"
#include "resp/reader.h"

namespace mayfly::bench {

/// How long a server may stay silent when it owes a reply.
inline constexpr std::chrono::seconds patience{30};

struct Address {
  std::string host = "127.0.0.1";
  std::uint16_t port = 6379;
  /// The server's certificate is not checked, since nothing secret is sent.
  bool tls = false;
};

struct Disconnected : std::runtime_error {
  Disconnected() : std::runtime_error("the server closed the connection") {}
};

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Takes the result of `call`, and throws its error if it failed.
  Descriptor(int number, const char* call);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

/// A TCP or TLS connection to a RESP server. Every failure throws.
class Connection {
 public:
  explicit Connection(const Address& address);

  int descriptor() const { return socket_.number(); }
  resp::Buffer& input() { return input_; }

  void send(std::string_view bytes);
  void send_command(std::span<const std::string_view> words);
  /// Adds bytes that have already arrived to `input`, and returns how many. Unless that is `most`,
  /// none are left but those that the descriptor shows.
  std::size_t receive(std::size_t most = SIZE_MAX);
  /// Waits for the next reply. An error reply throws.
  resp::Reply read();
  resp::Reply call(std::initializer_list<std::string_view> command);

 private:
  void await(short event);
  void check_transport() const;

  Descriptor socket_;
  net::Transport transport_;
  resp::Buffer input_;
};

}  // namespace mayfly::bench
