#pragma once

#include <span>
#include <string_view>

namespace mayfly::config {

/// Directives of Redis and Valkey that are no settings here, and share a fate.
struct Foreign {
  /// Separated by spaces.
  std::string_view names;
  /// Why they stop the start. Empty if they only tune what Mayfly does not have.
  std::string_view objection = {};
  /// The values that ask for nothing and are passed over all the same, each followed by "|".
  std::string_view harmless = {};
};

std::span<const Foreign> foreign_directives();

}  // namespace mayfly::config
