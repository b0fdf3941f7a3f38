#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <span>
#include <string>

namespace mayfly::net::http {

/// A request's line and headers, complete.
struct Question {
  std::string_view head;
  std::string_view remote_address;
  bool encrypted = false;
  /// It was asked before, and put off.
  bool has_waited = false;
};

struct Answer {
  std::string bytes;
  bool closes = true;
  /// If not zero, this is no answer: the question is put off for so long.
  std::chrono::milliseconds ask_again_after{};
};

/// Carries requests and answers on one thread of its own. cpp-httplib would give each connection a
/// thread, which a few idle clients could use up, and puts no bound on a request's size or time.
class Port {
 public:
  static constexpr std::size_t most_connections = 64;

  /// Called on the port's thread.
  class Responder {
   public:
    virtual Answer respond(const Question& question) = 0;
    /// Called a second after a request, and every second for as long as it returns true.
    virtual bool tidy() = 0;

   protected:
    ~Responder() = default;
  };

  /// With `tls`, a client may speak either HTTP or HTTPS.
  /// Throws std::runtime_error if it cannot listen, naming the address and the cause.
  Port(std::span<const std::string> addresses, std::uint16_t port, SSL_CTX* tls,
       Responder& responder);
  ~Port();

  void start();

 private:
  class Insides;
  std::unique_ptr<Insides> insides_;
};

}  // namespace mayfly::net::http
