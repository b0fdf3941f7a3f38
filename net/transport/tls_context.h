#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>

namespace mayfly::net {

/// Paths of PEM files. An empty one is left out.
struct TlsFiles {
  std::string certificate;
  std::string key;
  /// Those whose signature the other side's certificate must bear.
  std::string authorities;
};

/// What one side's TLS connections share. Any thread may use it.
/// Making one throws std::runtime_error, naming the file that is missing or bad.
class TlsContext {
 public:
  enum class Verify : std::uint8_t { never, if_shown, always };

  static TlsContext for_server(const TlsFiles& files, Verify clients);
  /// Without `authorities`, it trusts those of the system.
  static TlsContext for_client(const TlsFiles& files, Verify server = Verify::always);

  SSL_CTX* get() const { return context_.get(); }

 private:
  TlsContext(SSL_CTX* made, const TlsFiles& files, Verify verify);

  std::shared_ptr<SSL_CTX> context_;
};

/// The cause of this thread's latest OpenSSL failure, which is then forgotten.
std::string take_tls_error();

}  // namespace mayfly::net
