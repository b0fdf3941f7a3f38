#pragma once

#include <memory>

#include "resp/reader.h"
#include "tests/support/rig.h"

namespace mayfly::test::soak {

/// Databases 0 and 1 are left to writes of any kind.
inline constexpr int checked_database = 2;

/// The connection has gone.
struct Lost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A session with the server, by any way in. It starts in the checked database.
class Line {
 public:
  virtual ~Line() = default;

  virtual void write(const std::vector<Words>& requests) = 0;
  /// Throws Lost, or a Fault if the server stays silent.
  virtual resp::Reply read_any() = 0;

  /// For these, an error reply is a Fault too.
  resp::Reply read();
  resp::Reply run(const std::string& line);
  /// Returns the last reply.
  resp::Reply send(const std::vector<Words>& requests);
};

enum class Way : std::uint8_t { resp2, resp3, tls, caf };

inline const std::string password = "soaking wet";

/// Where one life of the server listens.
struct Ports {
  std::uint16_t resp = 0;
  std::uint16_t tls = 0;
  std::uint16_t caf = 0;
  std::uint16_t http = 0;
  bool caf_has_tls = false;
  /// The path of the server's, which it signed itself.
  std::string certificate;
};

std::unique_ptr<Line> open_line(const Ports& ports, Way way);
std::unique_ptr<Line> open_caf_line(const Ports& ports);
/// Not yet logged in.
std::unique_ptr<Line> open_tls_line(const Ports& ports);

std::string packed(const std::vector<Words>& requests);
/// A reply's scalars in order, with "nil" for a null, which is the same by every way in.
Words scalars_of(const resp::Reply& reply);

}  // namespace mayfly::test::soak
