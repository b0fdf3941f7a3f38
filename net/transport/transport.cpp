#include "net/transport/transport.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <stdexcept>
#include <system_error>
#include <utility>

namespace mayfly::net {
namespace {

/// How much is encrypted ahead of the socket.
constexpr std::size_t most_sealed = std::size_t{128} << 10;

/// What OpenSSL has written during the current call. Gathering it here sends several records with
/// one system call, and leaves an idle connection without a buffer.
thread_local std::string fresh_records;

}  // namespace

struct Transport::Tls {
  static const BIO_METHOD* method();

  std::unique_ptr<SSL, void (*)(SSL*)> session{nullptr, SSL_free};
  /// The one that is reading.
  Transport* owner = nullptr;
  /// The socket gave less than was asked for, so asking again would waste a system call.
  bool drained = false;
  /// Records that the socket had no room for, and how many of the caller's bytes they complete.
  std::string unsent;
  std::size_t sealed = 0;
};

const BIO_METHOD* Transport::Tls::method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "mayfly");
    BIO_meth_set_read(made, [](BIO* bio, char* room, int size) {
      Tls& tls = *static_cast<Tls*>(BIO_get_data(bio));
      const auto wanted = static_cast<std::size_t>(size);
      const std::size_t got = tls.drained ? 0 : tls.owner->receive({room, wanted});
      tls.drained = got < wanted;
      // Even at the end of the input, which the owner has noted.
      got > 0 ? BIO_clear_retry_flags(bio) : BIO_set_retry_read(bio);
      return got > 0 ? static_cast<int>(got) : -1;
    });
    BIO_meth_set_write(made, [](BIO*, const char* bytes, int size) {
      fresh_records.append(bytes, static_cast<std::size_t>(size));
      return size;
    });
    BIO_meth_set_ctrl(made, [](BIO*, int request, long, void*) -> long {
      return request == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return made;
  }();
  return method;
}

Transport::Transport(int socket, const TlsContext* tls, const std::string& host)
    : socket_(socket), established_(tls == nullptr) {
  if (tls == nullptr) return;
  tls_ = std::make_unique<Tls>();
  tls_->session.reset(SSL_new(tls->get()));
  SSL* const session = tls_->session.get();
  BIO* const bio = session == nullptr ? nullptr : BIO_new(Tls::method());
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, tls_.get());
  BIO_set_init(bio, 1);
  SSL_set_bio(session, bio, bio);
  if (SSL_is_server(session) == 1) {
    SSL_set_accept_state(session);
    return;
  }
  SSL_set_connect_state(session);
  SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) == 1;
  if (!is_address && (host.empty() || SSL_set1_host(session, host.c_str()) != 1 ||
                      SSL_set_tlsext_host_name(session, host.c_str()) != 1)) {
    fail("the host name cannot be verified");
  }
  ERR_clear_error();
}

Transport::Transport(Transport&&) noexcept = default;
Transport::~Transport() = default;

std::size_t Transport::read(std::span<char> room) {
  if (state_ != State::open) return 0;
  return tls_ == nullptr ? receive(room) : read_records(room);
}

std::size_t Transport::write(std::string_view bytes) {
  if (state_ == State::failed) return 0;
  return tls_ == nullptr ? send(bytes) : write_records(bytes);
}

void Transport::end_output() {
  if (tls_ != nullptr && established_ && state_ != State::failed) {
    tls_->owner = this;
    SSL_shutdown(tls_->session.get());
    ERR_clear_error();
    send_records();
  }
  shutdown(socket_, SHUT_WR);
}

void Transport::shake_hands(std::chrono::milliseconds patience) {
  using std::chrono::steady_clock;
  const auto deadline = steady_clock::now() + patience;
  while (state_ == State::open) {
    begin_reading();
    send_records();
    if (state_ != State::open) break;
    if (established_ && !wants_room_) return;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    if (left.count() <= 0) throw std::runtime_error("the TLS handshake took too long");
    pollfd ready{socket_, static_cast<short>(wants_room_ ? POLLOUT : POLLIN), 0};
    poll(&ready, 1, static_cast<int>(std::min<std::int64_t>(left.count(), INT_MAX)));
  }
  throw std::runtime_error("the TLS handshake failed: " +
                           (state_ == State::failed ? failure_ : "the connection closed"));
}

std::size_t Transport::receive(std::span<char> room) {
  const ssize_t count = recv(socket_, room.data(), room.size(), MSG_DONTWAIT);
  if (count > 0) return static_cast<std::size_t>(count);
  if (count == 0) {
    state_ = State::input_ended;
  } else if (errno != EAGAIN) {
    fail(std::generic_category().message(errno));
  }
  return 0;
}

std::size_t Transport::send(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno != EAGAIN) fail(std::generic_category().message(errno));
  return 0;
}

std::size_t Transport::read_records(std::span<char> room) {
  SSL* const session = tls_->session.get();
  begin_reading();
  std::size_t size = 0;
  while (established_ && state_ == State::open && size < room.size()) {
    std::size_t count = 0;
    const int result = SSL_read_ex(session, room.data() + size, room.size() - size, &count);
    size += count;
    if (result != 1) note_tls_result(result);
    if (result != 1 || (tls_->drained && SSL_has_pending(session) == 0)) break;
  }
  if (!fresh_records.empty()) send_records();
  // A peer that provokes answers and reads none.
  if (tls_->unsent.size() > 2 * most_sealed) fail("it does not read");
  return size;
}

std::size_t Transport::write_records(std::string_view bytes) {
  tls_->owner = this;
  if (wants_room_) send_records();
  // Bytes count as written only once their records have left, so no caller needs to know of these.
  std::size_t size = wants_room_ ? 0 : std::exchange(tls_->sealed, 0);
  while (established_ && !wants_room_ && state_ != State::failed && size < bytes.size()) {
    const std::string_view piece = bytes.substr(size, most_sealed);
    std::size_t count = 0;
    if (SSL_write_ex(tls_->session.get(), piece.data(), piece.size(), &count) != 1) {
      fail(take_tls_error());
    }
    send_records();
    (wants_room_ ? tls_->sealed : size) += count;
  }
  return size;
}

void Transport::begin_reading() {
  tls_->owner = this;
  tls_->drained = false;
  // OpenSSL would blame an error that other code left on this thread.
  ERR_clear_error();
  if (established_) return;
  const int result = SSL_do_handshake(tls_->session.get());
  established_ = result == 1;
  if (!established_) note_tls_result(result);
}

void Transport::note_tls_result(int result) {
  SSL* const session = tls_->session.get();
  const int error = SSL_get_error(session, result);
  if (error == SSL_ERROR_WANT_READ) return;
  if (error == SSL_ERROR_ZERO_RETURN) {
    state_ = State::input_ended;
    return;
  }
  std::string cause = take_tls_error();
  if (const long verdict = SSL_get_verify_result(session); !established_ && verdict != X509_V_OK) {
    cause += std::string(": ") + X509_verify_cert_error_string(verdict);
  }
  fail(std::move(cause));
}

void Transport::send_records() {
  std::string& unsent = tls_->unsent;
  if (unsent.empty()) {
    unsent.assign(fresh_records, send(fresh_records));
  } else {
    unsent += fresh_records;
    unsent.erase(0, send(unsent));
    if (unsent.empty()) unsent.shrink_to_fit();
  }
  fresh_records.clear();
  wants_room_ = !unsent.empty();
}

void Transport::fail(std::string cause) {
  if (std::exchange(state_, State::failed) != State::failed) failure_ = std::move(cause);
}

}  // namespace mayfly::net
