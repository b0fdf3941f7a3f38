#pragma once

#include <string>
#include <string_view>

namespace mayfly::store {

/// One word of the setting `bind`.
struct BindAddress {
  explicit BindAddress(std::string_view word) : optional(word.starts_with('-')) {
    word.remove_prefix(optional ? 1 : 0);
    host = word == "*" ? "0.0.0.0" : word == "::*" ? "::" : word;
  }

  /// It is passed over if this machine has no such address.
  bool optional;
  /// As a resolver takes it.
  std::string host;
};

}  // namespace mayfly::store
