#include "apps/server/service.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <utility>

namespace mayfly::server {
namespace {

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot daemonize");
  return result;
}

}  // namespace

Service::Service(const store::Settings& settings)
    : pidfile_(settings.pidfile),
      supervised_(settings.supervised != "no" && std::getenv("NOTIFY_SOCKET") != nullptr) {
  if (settings.supervised == "systemd" && !supervised_) {
    spdlog::warn("supervised is systemd, but there is no NOTIFY_SOCKET to report to");
  }
  if (!settings.daemonize || supervised_) return;
  if (settings.logfile.empty()) spdlog::warn("With daemonize and no logfile, the log is lost");
  go_into_background();
}

Service::~Service() {
  if (pid_written_) unlink(pidfile_.c_str());
}

void Service::go_into_background() {
  int ends[2];
  checked(pipe2(ends, O_CLOEXEC));
  std::fflush(nullptr);
  const pid_t server = checked(fork());
  close(ends[server == 0 ? 0 : 1]);
  if (server == 0) {
    setsid();
    starter_ = ends[1];
    return;
  }
  char news = 0;
  if (read(ends[0], &news, 1) == 1) _exit(0);
  waitpid(server, nullptr, 0);
  _exit(1);
}

void Service::write_pid() {
  if (pidfile_.empty()) return;
  if (std::ofstream(pidfile_) << getpid() << '\n' << std::flush) {
    // A pidfile of /dev/null is not the server's to remove.
    pid_written_ = std::filesystem::is_regular_file(pidfile_);
    return;
  }
  const std::string cause = std::generic_category().message(errno);
  spdlog::warn("Cannot write the pidfile {}: {}", pidfile_, cause);
}

void Service::ready() {
  if (supervised_) sd_notify(0, "READY=1");
  if (starter_ < 0) return;
  // Until now, a failure to start could be told to the terminal.
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  close(nowhere);
  if (write(starter_, "", 1) < 0) spdlog::debug("The process that started the server is gone");
  close(std::exchange(starter_, -1));
}

void Service::stopping() const {
  if (supervised_) sd_notify(0, "STOPPING=1");
}

}  // namespace mayfly::server
