#include "net/socket_file.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

namespace mayfly::net {
namespace {

namespace fs = std::filesystem;

/// Zero if somebody listens.
int error_of_connecting(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (probe < 0) return errno;
  const bool connected = connect(probe, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  const int error = connected || errno == EAGAIN ? 0 : errno;
  close(probe);
  return error;
}

}  // namespace

void SocketFile::clear_if_stale(const std::string& path) {
  const fs::file_status status = fs::symlink_status(path);
  if (!fs::exists(status)) return;
  const std::string fault = "cannot listen on " + path;
  if (!fs::is_socket(status)) throw std::runtime_error(fault + ": it exists and is not a socket");
  const int error = error_of_connecting(path);
  if (error == 0) throw std::runtime_error(fault + ": another server is listening there");
  if (error != ECONNREFUSED) throw std::system_error(error, std::generic_category());
  fs::remove(path);
}

SocketFile::SocketFile(std::string path)
    : path_(std::move(path)), pin_(open(path_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)) {
  if (pin_ < 0) throw std::system_error(errno, std::generic_category());
}

SocketFile::~SocketFile() {
  struct stat own{};
  struct stat present{};
  if (fstat(pin_, &own) == 0 && lstat(path_.c_str(), &present) == 0 &&
      own.st_dev == present.st_dev && own.st_ino == present.st_ino) {
    unlink(path_.c_str());
  }
  close(pin_);
}

void SocketFile::restrict_to(unsigned mode) const {
  fs::permissions(path_,
                  mode == 0 ? fs::perms::owner_read | fs::perms::owner_write : fs::perms(mode));
}

}  // namespace mayfly::net
