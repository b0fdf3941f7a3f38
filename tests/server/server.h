#pragma once

#include <functional>

#include "resp/reader.h"
#include "tests/support/child_process.h"
#include "tests/support/socket_client.h"
#include "tests/support/waiting.h"

namespace mayfly::test {

/// The one that was built with the tests, unless the environment's MAYFLY_SERVER names another.
std::string server_program();

/// A real mayfly-server in a temporary folder.
class Server : public ServerProcess {
 public:
  /// Makes the test run twice: at one thread and at four.
  explicit Server(const std::string& flags = "");
  Server(const std::string& flags, int threads);
  /// Stops the server, and fails the test unless it exits 0.
  ~Server();

  SocketClient connect() const { return SocketClient(port()); }
  /// Uses a connection of its own, which stays open.
  std::string run(const std::string& line) { return own_.run(line); }
  /// A number from INFO.
  std::int64_t info(const std::string& field);
  /// Throws if the field does not come to have that value.
  void await(const std::string& field, std::int64_t value);

 private:
  SocketClient own_{port()};
};

resp::Reply decoded(std::string_view reply);
std::string repeated(std::string_view text, std::size_t times);

}  // namespace mayfly::test
