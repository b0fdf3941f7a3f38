#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>

#include "tests/support/rig.h"

namespace mayfly::test {

/// A new folder, removed with its content at the end.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// A program that runs in a temporary folder with its output captured. It is killed at the end, or
/// when the thread that started it dies.
class ChildProcess {
 public:
  /// The first word is the program, by absolute path or found on the PATH.
  explicit ChildProcess(const Words& command);
  ~ChildProcess();

  pid_t pid() const { return pid_; }
  const std::string& folder() const { return folder_.path(); }
  /// Standard output and standard error so far.
  std::string log() const;

  bool running();
  /// Returns the exit status, or 128 plus the signal that ended it. Throws if it does not end.
  int wait();
  int stop(int signal = SIGTERM);

 private:
  std::string log_path() const { return folder() + "/output.log"; }

  TemporaryFolder folder_;
  pid_t pid_;
  std::optional<int> status_;
};

/// Mayfly or a peer on a loopback port, ready for clients.
class ServerProcess : public ChildProcess {
 public:
  /// Adds `--port` to the flags. Throws, quoting the log, if the server does not answer.
  explicit ServerProcess(const std::string& program, const Words& flags = {});
  ServerProcess(const std::string& program, const Words& flags, std::uint16_t port);

  std::uint16_t port() const { return port_; }

 private:
  bool answers() const;

  std::uint16_t port_;
};

}  // namespace mayfly::test
