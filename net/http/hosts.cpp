#include "net/http/hosts.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "store/glob.h"

namespace mayfly::net::http {
namespace {

bool is_address(int family, const std::string& text) {
  in6_addr parsed{};
  return inet_pton(family, text.c_str(), &parsed) == 1;
}

std::string own_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

Hosts::Hosts(std::span<const std::string> patterns, std::span<const std::string> bound_addresses)
    : patterns_{"*.localhost", "*.local", "*.internal", "*.home.arpa", own_name()} {
  patterns_.insert(patterns_.end(), patterns.begin(), patterns.end());
  // `bind *` names addresses, and is no pattern.
  std::ranges::copy_if(bound_addresses, std::back_inserter(patterns_),
                       [](const std::string& address) { return !address.contains('*'); });
  for (std::string& pattern : patterns_) absl::AsciiStrToLower(&pattern);
}

bool Hosts::allow(std::string_view host) const {
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    return is_address(AF_INET6, std::string(host.substr(1, host.size() - 2)));
  }
  if (host.ends_with('.')) host.remove_suffix(1);
  const std::string name = absl::AsciiStrToLower(std::string(host));
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") != std::string::npos) {
    return false;
  }
  if (!name.contains('.') || is_address(AF_INET, name)) return true;
  return std::ranges::any_of(
      patterns_, [&](const std::string& pattern) { return store::glob_matches(pattern, name); });
}

}  // namespace mayfly::net::http
