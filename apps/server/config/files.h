#pragma once

#include "apps/server/config/syntax.h"

namespace mayfly::config {

/// Reads a configuration file, with what it includes in place of each `include`. Relative paths are
/// resolved as Valkey does it, which moves into `dir` as it reads that line.
/// Throws std::runtime_error.
Directives read_file(const std::string& path);

/// What the flag `--include` stands for.
Directives read_included(const Directive& include);

/// The one line of the file that `directive` names. Throws std::runtime_error.
std::string read_password(const Directive& directive);

}  // namespace mayfly::config
