#pragma once

#include "store/shared/settings.h"

namespace mayfly::server {

/// Sends the log to `logfile`, or to standard output. Throws std::runtime_error if it cannot.
void open_log(const store::Settings& settings);
void apply_log_level(std::string_view name);

}  // namespace mayfly::server
