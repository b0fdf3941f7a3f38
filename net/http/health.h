#pragma once

#include <optional>
#include <string>

namespace mayfly::store {
class Store;
}

namespace mayfly::net::http {

/// Why the store should not be sent clients just now, if so. Any thread may ask.
std::optional<std::string> ailment_of(const store::Store& store);

}  // namespace mayfly::net::http
