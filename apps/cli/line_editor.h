#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mayfly::cli {

/// The prompt, with history in ~/.mayfly_history and completion of command names.
/// libedit's state is global, so there is one at a time.
class LineEditor {
 public:
  /// A subcommand is named as COMMAND LIST does it: "client|list".
  explicit LineEditor(std::vector<std::string> commands);

  /// Nothing at the end of input.
  std::optional<std::string> read(const std::string& prompt);

 private:
  std::string history_path_;
};

}  // namespace mayfly::cli
