#include "net/http/port.h"

#include <pthread.h>
#include <spdlog/spdlog.h>

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/read_until.hpp>
#include <asio/ssl/stream.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <list>
#include <optional>
#include <thread>

#include "net/binding.h"
#include "store/shared/bind_address.h"

namespace mayfly::net::http {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;

constexpr std::size_t longest_head = 16 << 10;
/// For a whole request to arrive, or a whole answer to be taken.
constexpr auto patience = 10s;
constexpr unsigned char tls_handshake = 0x16;
constexpr std::string_view head_too_long =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: "
    "0\r\n\r\n";

tcp::acceptor listen_on(asio::io_context& io, const std::string& address, std::uint16_t port) try {
  tcp::acceptor acceptor =
      bound_acceptor(io, resolve_to_bind(io, store::BindAddress(address).host, port));
  acceptor.listen();
  return acceptor;
} catch (const std::system_error& error) {
  throw std::runtime_error(cannot_listen(address, port, error));
}

/// One connection. It lives for as long as an operation on its socket is under way.
class Visit : public std::enable_shared_from_this<Visit> {
 public:
  using Respond = std::function<Answer(const Question&)>;

  Visit(tcp::socket socket, Respond respond)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), respond_(std::move(respond)) {
    std::error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    remote_address_ = socket_.remote_endpoint(ignored).address().to_string();
  }

  void begin(SSL_CTX* tls) {
    if (tls == nullptr) return read();
    limit_time();
    socket_.async_receive(
        asio::buffer(&first_byte_, 1), tcp::socket::message_peek, then([this, tls] {
          if (first_byte_ != tls_handshake) return read();
          SSL* const session = SSL_new(tls);
          if (session == nullptr) return close();
          tls_.emplace(socket_, session);
          tls_->async_handshake(asio::ssl::stream_base::server, then([this] { read(); }));
        }));
  }

  void close() {
    std::error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
  }

  bool is_open() const { return socket_.is_open(); }
  /// When its present step must be over.
  std::chrono::steady_clock::time_point deadline() const { return timer_.expiry(); }

 private:
  struct Continuation {
    void operator()(std::error_code error, std::size_t = 0) const {
      error || !self->is_open() ? self->close() : step();
    }

    std::shared_ptr<Visit> self;
    std::function<void()> step;
  };
  Continuation then(std::function<void()> step) { return {shared_from_this(), std::move(step)}; }

  void limit_time() {
    timer_.expires_after(patience);
    timer_.async_wait([visit = weak_from_this()](std::error_code error) {
      if (const auto self = visit.lock(); self && !error) self->close();
    });
  }

  void read() {
    limit_time();
    const auto done = [self = shared_from_this()](std::error_code error, std::size_t size) {
      if (error == asio::error::not_found) return self->send({std::string(head_too_long)});
      error || !self->is_open() ? self->close() : self->answer(size);
    };
    auto input = asio::dynamic_buffer(input_, longest_head);
    tls_ ? asio::async_read_until(*tls_, input, "\r\n\r\n", done)
         : asio::async_read_until(socket_, input, "\r\n\r\n", done);
  }

  void answer(std::size_t head_size, bool has_waited = false) {
    Answer given = respond_({std::string_view(input_).substr(0, head_size), remote_address_,
                             tls_.has_value(), has_waited});
    if (given.ask_again_after > 0ms) {
      timer_.expires_after(given.ask_again_after);
      return timer_.async_wait(then([this, head_size] { answer(head_size, true); }));
    }
    input_.erase(0, head_size);
    send(std::move(given));
  }

  void send(Answer answer) {
    limit_time();
    output_ = std::move(answer.bytes);
    const auto done = then([this, closes = answer.closes] { closes ? hang_up() : read(); });
    tls_ ? asio::async_write(*tls_, asio::buffer(output_), done)
         : asio::async_write(socket_, asio::buffer(output_), done);
  }

  /// Closing with input unread would reset the connection, and could lose the answer.
  void hang_up() {
    std::error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    input_.resize(longest_head);
    discard();
  }
  void discard() {
    socket_.async_read_some(asio::buffer(input_), then([this] { discard(); }));
  }

  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  Respond respond_;
  std::string remote_address_;
  unsigned char first_byte_ = 0;
  std::string input_;
  std::string output_;
};

}  // namespace

class Port::Insides {
 public:
  Insides(std::span<const std::string> addresses, std::uint16_t port, SSL_CTX* tls,
          Responder& responder)
      : tls_(tls), responder_(responder) {
    for (const std::string& address : addresses) {
      accept(acceptors_.emplace_back(listen_on(io_, address, port)));
    }
  }

  ~Insides() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  void start() {
    thread_ = std::thread([this] {
      pthread_setname_np(pthread_self(), "http");
      io_.run();
    });
  }

 private:
  void accept(tcp::acceptor& acceptor) {
    acceptor.async_accept([this, &acceptor](std::error_code error, tcp::socket socket) {
      if (!error) {
        welcome(std::move(socket));
        return accept(acceptor);
      }
      spdlog::warn("Cannot accept an HTTP connection: {}", error.message());
      const auto pause = std::make_shared<asio::steady_timer>(io_, 500ms);
      pause->async_wait([this, &acceptor, pause](std::error_code) { accept(acceptor); });
    });
  }

  /// When there are too many, the one that has kept us waiting longest goes, never the new one.
  void welcome(tcp::socket socket) {
    std::erase_if(visits_,
                  [](const auto& visit) { return visit.expired() || !visit.lock()->is_open(); });
    if (visits_.size() >= most_connections) {
      const auto earlier = [](const auto& a, const auto& b) {
        return a.lock()->deadline() < b.lock()->deadline();
      };
      std::ranges::min_element(visits_, earlier)->lock()->close();
    }
    const auto visit = std::make_shared<Visit>(std::move(socket), [this](const Question& question) {
      if (!tidying_) tidy_later();
      return responder_.respond(question);
    });
    visits_.push_back(visit);
    visit->begin(tls_);
  }

  void tidy_later() {
    tidying_ = true;
    next_tidying_.expires_after(1s);
    next_tidying_.async_wait([this](std::error_code) {
      tidying_ = false;
      if (responder_.tidy()) tidy_later();
    });
  }

  SSL_CTX* tls_;
  Responder& responder_;
  asio::io_context io_{1};
  std::list<tcp::acceptor> acceptors_;
  std::vector<std::weak_ptr<Visit>> visits_;
  asio::steady_timer next_tidying_{io_};
  bool tidying_ = false;
  std::thread thread_;
};

Port::Port(std::span<const std::string> addresses, std::uint16_t port, SSL_CTX* tls,
           Responder& responder)
    : insides_(std::make_unique<Insides>(addresses, port, tls, responder)) {}

Port::~Port() = default;

void Port::start() { insides_->start(); }

}  // namespace mayfly::net::http
