#pragma once

#include "tests/soak/round.h"

namespace mayfly::test::soak {

/// Clients that keep no record: writers of every kind, subscribers, slow readers, quitters and an
/// operator. Each checks what it can as it goes.
std::vector<Role> bystanders();

}  // namespace mayfly::test::soak
