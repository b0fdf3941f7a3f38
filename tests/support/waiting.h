#pragma once

#include <thread>

#include "tests/support/socket_client.h"

namespace mayfly::test {

/// Waits until the condition holds. False if it never does.
inline bool eventually(const std::function<bool()>& condition) {
  const auto limit = std::chrono::steady_clock::now() + SocketClient::patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

/// Throws if the condition does not come to hold.
inline void await_that(const std::string& what, const std::function<bool()>& condition) {
  if (!eventually(condition)) throw std::runtime_error("never true: " + what);
}

}  // namespace mayfly::test
