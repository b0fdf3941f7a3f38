#pragma once

#include <sys/types.h>

#include <string>

namespace mayfly::net {

/// The file of a Unix socket that this process has just bound. It is removed at the end, unless
/// another has taken its place.
class SocketFile {
 public:
  /// Removes a socket that nobody listens on. Throws std::runtime_error if anything else is there.
  static void clear_if_stale(const std::string& path);

  explicit SocketFile(std::string path);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile();

  /// Zero lets in the owner alone.
  void restrict_to(unsigned mode) const;

 private:
  std::string path_;
  /// Keeps the file's inode number from being given to another.
  int pin_;
};

}  // namespace mayfly::net
