#pragma once

#include "apps/server/config/apply.h"

namespace mayfly::server {

enum class Task : std::uint8_t { serve, check, none };

struct Invocation {
  /// What is left to do: nothing after --help.
  Task task = Task::none;
  config::PassedOver passed_over = {};
};

/// Applies the configuration file, then the environment, then the flags to `settings`.
/// Throws std::runtime_error for what cannot be honoured.
Invocation read_flags(int argc, char** argv, store::Settings& settings);

}  // namespace mayfly::server
