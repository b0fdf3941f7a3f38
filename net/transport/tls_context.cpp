#include "net/transport/tls_context.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <system_error>

namespace mayfly::net {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& file,
                         const std::string& cause) {
  throw std::runtime_error("cannot use the TLS " + what + " " + file + ": " + cause);
}

void load_identity(SSL_CTX* context, const TlsFiles& files) {
  if (files.certificate.empty() || files.key.empty()) {
    throw std::runtime_error("a TLS certificate and its key must be given together");
  }
  // Otherwise OpenSSL would ask for the passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  // In this order, a key that does not match is dropped instead of being reported as unreadable.
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1) {
    refuse("key", files.key, take_tls_error() + " (it must be PEM, without a passphrase)");
  }
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1) {
    refuse("certificate", files.certificate, take_tls_error());
  }
  if (SSL_CTX_check_private_key(context) != 1) {
    ERR_clear_error();
    refuse("key", files.key, "it does not belong to the certificate " + files.certificate);
  }
  const X509* const certificate = SSL_CTX_get0_certificate(context);
  if (X509_cmp_current_time(X509_get0_notAfter(certificate)) <= 0) {
    refuse("certificate", files.certificate, "it has expired");
  }
  if (X509_cmp_current_time(X509_get0_notBefore(certificate)) >= 0) {
    refuse("certificate", files.certificate, "it is not valid yet");
  }
}

}  // namespace

std::string take_tls_error() {
  const unsigned long error = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* const reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "OpenSSL gives no cause";
}

TlsContext::TlsContext(SSL_CTX* made, const TlsFiles& files, Verify verify)
    : context_(made, SSL_CTX_free) {
  if (context_ == nullptr) throw std::runtime_error("cannot set up TLS: " + take_tls_error());
  ERR_clear_error();
  if (SSL_CTX_get_min_proto_version(get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  }
  // Both protocols frame their own messages, so an end without notice cuts nothing short unseen.
  SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  // One system call reads a record's header, its body and those behind it.
  SSL_CTX_set_read_ahead(get(), 1);
  SSL_CTX_set_mode(get(), SSL_MODE_RELEASE_BUFFERS);

  if (!files.certificate.empty() || !files.key.empty()) load_identity(get(), files);
  if (!files.authorities.empty() &&
      SSL_CTX_load_verify_file(get(), files.authorities.c_str()) != 1) {
    refuse("CA certificate", files.authorities, take_tls_error());
  }
  const int modes[] = {SSL_VERIFY_NONE, SSL_VERIFY_PEER,
                       SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT};
  SSL_CTX_set_verify(get(), modes[static_cast<std::size_t>(verify)], nullptr);
}

TlsContext TlsContext::for_server(const TlsFiles& files, Verify clients) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), files, clients);
  // Without resumption, the cores share no cache and every client's certificate is checked.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
  return context;
}

TlsContext TlsContext::for_client(const TlsFiles& files, Verify server) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), files, server);
  if (files.authorities.empty() && server != Verify::never) {
    SSL_CTX_set_default_verify_paths(context.get());
  }
  return context;
}

}  // namespace mayfly::net
