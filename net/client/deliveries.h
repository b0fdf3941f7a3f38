#pragma once

#include <caf/message.hpp>
#include <vector>

#include "net/client/wire.h"

namespace mayfly::client {

/// The messages for a subscriber that a delivery holds: Missed if any were, then Events or
/// Messages. Throws resp::ProtocolError.
std::vector<caf::message> unpack_delivery(const wire::Delivery& delivery);

}  // namespace mayfly::client
