#pragma once

#include "store/shared/settings.h"

namespace mayfly::server {

/// Serves until SIGTERM, SIGINT or SHUTDOWN, then drains.
/// Throws std::runtime_error with a one-line cause if it cannot start, or cannot save at the end.
void serve(store::Settings& settings);

}  // namespace mayfly::server
