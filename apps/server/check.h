#pragma once

#include "store/shared/settings.h"

namespace mayfly::server {

/// Loads the data folder as a start would, without serving or writing, and prints what it holds.
/// Throws std::runtime_error with what would stop a start.
void check_data(store::Settings& settings);

}  // namespace mayfly::server
