#pragma once

#include <cstdlib>
#include <string>

namespace mayfly::test {

/// The program that the environment's MAYFLY_SERVER names, or else the one built with the tests.
inline std::string server_program_or(const char* built) {
  const char* const chosen = std::getenv("MAYFLY_SERVER");
  return chosen != nullptr ? chosen : built;
}

}  // namespace mayfly::test
