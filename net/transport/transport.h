#pragma once

#include <chrono>
#include <span>
#include <string_view>

#include "net/transport/tls_context.h"

namespace mayfly::net {

/// The bytes of a connected stream socket, in plain or through TLS. It neither waits for the socket
/// nor closes it, so it suits any event loop that reports a socket for as long as it is ready.
class Transport {
 public:
  enum class State : std::uint8_t { open, input_ended, failed };

  /// Plain if `tls` is null. A client names the `host` that the certificate must be for.
  explicit Transport(int socket, const TlsContext* tls = nullptr, const std::string& host = {});
  Transport(Transport&&) noexcept;
  ~Transport();

  /// Returns how much it read, and moves the handshake on. Once that is less than the room, wait
  /// for the socket. Until then, more may be buffered here that the socket knows nothing of.
  std::size_t read(std::span<char> room);
  /// Returns how much has left. The next call must begin with the rest.
  std::size_t write(std::string_view bytes);
  /// Says that nothing more will be written.
  void end_output();

  State state() const { return state_; }
  /// Why it has `failed`.
  const std::string& failure() const { return failure_; }
  /// Until it is, nothing is read or written.
  bool established() const { return established_; }
  /// TLS has bytes of its own to send: call `write` when the socket has room, with nothing if need
  /// be.
  bool wants_room() const { return wants_room_; }

  /// Blocks until it is established. Throws std::runtime_error with the cause.
  void shake_hands(std::chrono::milliseconds patience);

 private:
  struct Tls;

  std::size_t receive(std::span<char> room);
  std::size_t send(std::string_view bytes);
  std::size_t read_records(std::span<char> room);
  std::size_t write_records(std::string_view bytes);
  void begin_reading();
  void note_tls_result(int result);
  void send_records();
  void fail(std::string cause);

  int socket_;
  State state_ = State::open;
  bool established_;
  bool wants_room_ = false;
  std::unique_ptr<Tls> tls_;
  std::string failure_;
};

}  // namespace mayfly::net
