#pragma once

#include <set>

#include "apps/server/config/syntax.h"
#include "store/shared/settings.h"

namespace mayfly::config {

/// The names of directives that only tune the insides of Redis or Valkey.
using PassedOver = std::set<std::string>;

/// Applies one source, such as the file or the flags, over what `settings` holds. Touches no file.
/// Throws std::runtime_error with the place of a directive that cannot be honoured.
PassedOver apply(const Directives& directives, store::Settings& settings);

}  // namespace mayfly::config
