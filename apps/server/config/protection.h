#pragma once

#include "store/shared/settings.h"

namespace mayfly::config {

/// Keeps a server that other machines can reach from being without a password, now or after a
/// CONFIG SET, unless protected-mode is off. Throws std::runtime_error with the ways out.
void protect(store::Settings& settings);

}  // namespace mayfly::config
