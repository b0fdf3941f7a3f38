#pragma once

#include "store/shared/settings.h"

namespace mayfly::server {

/// Keeps whoever started the server informed: systemd, a script that waits for it to go into the
/// background, or one that reads its pid file.
class Service {
 public:
  /// Call before any thread starts. With `daemonize` it returns in a new process, while the first
  /// waits, and exits with 0 once the server is ready, or with 1 if it ends before that.
  explicit Service(const store::Settings& settings);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  /// Call once the folder and the ports are this server's, lest another's pid be overwritten.
  void write_pid();
  void ready();
  void stopping() const;

 private:
  void go_into_background();

  std::string pidfile_;
  bool pid_written_ = false;
  bool supervised_;
  /// The pipe that the first process waits on, or -1.
  int starter_ = -1;
};

}  // namespace mayfly::server
