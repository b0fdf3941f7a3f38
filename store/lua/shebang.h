#pragma once

#include <string_view>

namespace mayfly::store::lua {

/// What a first line such as "#!lua flags=no-writes" declares.
struct Shebang {
  /// Takes the line off `source`, but for its end, so that line numbers stay. Refuses a bad one.
  static Shebang take_from(std::string_view& source);

  /// Whether the script is refused at the memory limit before it starts.
  bool needs_room() const { return present && !no_writes && !allow_oom; }

  bool present = false;
  bool no_writes = false;
  bool allow_oom = false;
};

}  // namespace mayfly::store::lua
