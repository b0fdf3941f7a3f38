#pragma once

#include <string>

#include "actors/lookout.h"

namespace mayfly::net::http {

/// In Prometheus's text format. Nothing in it comes from a key or a value.
std::string metrics_text(actors::Lookout& lookout);

}  // namespace mayfly::net::http
