#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mayfly::net::http {

/// The names by which the server may be asked for. A site that points its own name at this machine
/// (DNS rebinding) makes the browser send that name, so only names that no stranger can register
/// pass by default.
class Hosts {
 public:
  /// `patterns` are the operator's own, as globs.
  Hosts(std::span<const std::string> patterns, std::span<const std::string> bound_addresses);

  /// Takes the value of a Host header.
  bool allow(std::string_view host) const;

 private:
  std::vector<std::string> patterns_;
};

}  // namespace mayfly::net::http
