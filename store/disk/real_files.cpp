#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "store/disk/files.h"

namespace mayfly::store {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const std::string& path, int cause = errno) {
  throw DiskError(
      fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(cause)), cause,
      action == "sync");
}

class Descriptor {
 public:
  Descriptor(std::string path, int flags)
      : path_(std::move(path)),
        number_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    check(number_, "open");
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }
  const std::string& path() const { return path_; }

  std::size_t check(ssize_t result, std::string_view action) const {
    if (result < 0) fail(action, path_);
    return static_cast<std::size_t>(result);
  }

 private:
  std::string path_;
  int number_;
};

class RealFile final : public File {
 public:
  RealFile(std::string path, int flags) : file_(std::move(path), flags) {}

  std::uint64_t size() const override {
    return file_.check(lseek(file_.number(), 0, SEEK_END), "read");
  }

  void read(std::uint64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const std::size_t count = file_.check(
          pread(file_.number(), into.data(), into.size(), static_cast<off_t>(offset)), "read");
      if (count == 0) fail("read", file_.path(), ENODATA);
      into = into.subspan(count);
      offset += count;
    }
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::size_t count = file_.check(
          pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)), "write");
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void truncate(std::uint64_t size) override {
    file_.check(ftruncate(file_.number(), static_cast<off_t>(size)), "truncate");
  }
  void sync() override { file_.check(fdatasync(file_.number()), "sync"); }

 private:
  Descriptor file_;
};

class RealFolder final : public Folder {
 public:
  RealFolder(const std::string& path, bool for_writing) : folder_(path, O_RDONLY | O_DIRECTORY) {
    if (flock(folder_.number(), (for_writing ? LOCK_EX : LOCK_SH) | LOCK_NB) == 0) return;
    if (errno != EWOULDBLOCK) fail("lock", path);
    throw DiskError(fmt::format("{} is in use by another server: give each its own --dir", path),
                    errno);
  }

  std::string path_of(std::string_view name) const override {
    return fs::path(folder_.path()) / name;
  }

  std::vector<std::string> list() const override {
    std::error_code error;
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder_.path(), error)) {
      names.push_back(entry.path().filename());
    }
    if (error) fail("list", folder_.path(), error.value());
    return names;
  }

  std::shared_ptr<File> open(const std::string& name, Access access) override {
    const int flags = access == Access::read    ? O_RDONLY
                      : access == Access::write ? O_RDWR
                                                : O_RDWR | O_CREAT | O_TRUNC;
    return std::make_shared<RealFile>(path_of(name), flags);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(path_of(from).c_str(), path_of(to).c_str()) != 0) fail("rename", path_of(from));
  }
  void remove(const std::string& name) override {
    if (unlink(path_of(name).c_str()) != 0 && errno != ENOENT) fail("remove", path_of(name));
  }
  void sync() override { folder_.check(fsync(folder_.number()), "sync"); }

 private:
  Descriptor folder_;
};

/// Makes a folder and those above it, each of them durably.
void make_folder(const fs::path& path) {
  if (access(path.c_str(), F_OK) == 0) return;
  make_folder(path.parent_path());
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("make", path);
  const Descriptor parent(path.parent_path(), O_RDONLY | O_DIRECTORY);
  parent.check(fsync(parent.number()), "sync");
}

}  // namespace

std::unique_ptr<Folder> open_folder(const std::string& path, bool for_writing) {
  if (for_writing) make_folder(fs::absolute(path));
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return nullptr;
  return std::make_unique<RealFolder>(path, for_writing);
}

std::shared_ptr<File> open_for_reading(const std::string& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    throw DiskError(fmt::format("cannot read {}: it is not a regular file", path), EINVAL);
  }
  return std::make_shared<RealFile>(path, O_RDONLY);
}

}  // namespace mayfly::store
