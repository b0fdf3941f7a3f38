#pragma once

#include <optional>
#include <string>

namespace mayfly::cli {

struct InputLine {
  std::string text;
  /// It had more than the 1 GiB that a server takes by default, and `text` is only its start.
  bool too_long = false;
};

/// The next line of standard input, or nothing at its end. Throws std::system_error rather than
/// give a line that a failed read cut short.
std::optional<InputLine> read_line();

}  // namespace mayfly::cli
