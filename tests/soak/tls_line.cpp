#include <openssl/ssl.h>
#include <sys/socket.h>

#include "tests/soak/fault.h"
#include "tests/soak/line.h"
#include "tests/support/socket_client.h"

namespace mayfly::test::soak {
namespace {

class TlsLine final : public Line {
 public:
  explicit TlsLine(const Ports& ports) : socket_(ports.tls) {
    const timeval patience{SocketClient::patience.count() / 1000, 0};
    setsockopt(socket_.descriptor(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    SSL_set_fd(session_.get(), socket_.descriptor());
    expect_progress(SSL_connect(session_.get()));
  }

  void write(const std::vector<Words>& requests) override {
    const std::string bytes = packed(requests);
    expect_progress(SSL_write(session_.get(), bytes.data(), static_cast<int>(bytes.size())));
  }

  resp::Reply read_any() override {
    constexpr int record_size = 16 << 10;
    for (;;) {
      std::string_view unread = input_.view();
      if (const auto reply = resp::read_reply(unread)) {
        input_.consume(input_.size() - unread.size());
        return *reply;
      }
      const int count = SSL_read(session_.get(), input_.room(record_size).data(), record_size);
      expect_progress(count);
      input_.commit(static_cast<std::size_t>(count));
    }
  }

 private:
  void expect_progress(int outcome) const {
    if (outcome > 0) return;
    if (SSL_get_error(session_.get(), outcome) == SSL_ERROR_WANT_READ) {
      throw Fault("no reply came in time over TLS");
    }
    throw Lost("a TLS connection ended");
  }

  SocketClient socket_;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context_{SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free};
  std::unique_ptr<SSL, decltype(&SSL_free)> session_{SSL_new(context_.get()), SSL_free};
  resp::Buffer input_;
};

}  // namespace

std::unique_ptr<Line> open_tls_line(const Ports& ports) { return std::make_unique<TlsLine>(ports); }

}  // namespace mayfly::test::soak
