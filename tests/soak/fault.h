#pragma once

#include <stdexcept>

namespace mayfly::test::soak {

/// The server broke a promise.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace mayfly::test::soak
