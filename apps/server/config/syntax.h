#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mayfly::config {

/// A line of a configuration file, or a flag.
struct Directive {
  /// Throws std::runtime_error, led by the place.
  [[noreturn]] void refuse(std::string_view cause) const;

  /// As errors show it: "redis.conf, line 7". Empty for a flag.
  std::string place;
  /// In lower case.
  std::string name;
  std::vector<std::string> values;
};

using Directives = std::vector<Directive>;

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Reads text in the syntax of redis.conf, and touches no file: `include` is a directive like any
/// other here. Throws std::runtime_error with `file` and the line, quoting nothing of the text.
Directives parse(std::string_view text, std::string_view file);

}  // namespace mayfly::config
