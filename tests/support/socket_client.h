#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "tests/support/rig.h"

namespace mayfly::test {

/// A loopback port that nothing listens on just now.
std::uint16_t free_port();

/// A blocking RESP connection to a loopback port. Replies are returned as they are on the wire.
class SocketClient {
 public:
  using Timeout = std::chrono::milliseconds;
  /// Long enough for a busy machine: only a failing test waits it out.
  static constexpr Timeout patience{30'000};

  /// Throws std::system_error if nothing listens there.
  explicit SocketClient(std::uint16_t port);
  SocketClient(const SocketClient&) = delete;
  SocketClient& operator=(const SocketClient&) = delete;
  ~SocketClient();

  /// These two send a request and read one reply.
  std::string run(const std::string& line) { return send(words_of(line)); }
  std::string send(const Words& words);

  /// These two only write. They return false if the server has closed the connection.
  bool write(const Words& words) { return write_raw(bulks(words)); }
  bool write_raw(std::string_view bytes);

  /// Throws if no reply comes.
  std::string read();
  /// Nothing if the time runs out or the server closes the connection.
  std::optional<std::string> try_read(Timeout timeout);
  /// Discards input until the server closes the connection. False if the time runs out.
  bool wait_until_closed(Timeout timeout = patience);

  int descriptor() const { return socket_; }

 private:
  bool receive(Timeout timeout);

  int socket_;
  resp::Buffer input_;
  bool closed_ = false;
};

}  // namespace mayfly::test
