#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Files behind an interface, so that tests can cut the power and fill the disk.
namespace mayfly::store {

/// The message names the file and the cause.
struct DiskError : std::runtime_error {
  DiskError(const std::string& message, int cause, bool in_sync = false)
      : std::runtime_error(message), error_number(cause), sync_failed(in_sync) {}

  int error_number;
  /// The system may have dropped what it could not write, so a later sync would prove nothing.
  bool sync_failed;
};

using DiskOutcome = std::expected<void, DiskError>;

/// Stored bytes that cannot be what Mayfly wrote. The message names the cause.
struct Damage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Every call throws DiskError on failure. One thread may sync while another writes.
class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;
  /// Fills all of `into`.
  virtual void read(std::uint64_t offset, std::span<char> into) const = 0;
  /// May have written a part when it throws.
  virtual void write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

/// A change of names lasts only once the folder is synced. Any thread may call.
class Folder {
 public:
  enum class Access : std::uint8_t { read, write, create };

  virtual ~Folder() = default;

  /// For messages.
  virtual std::string path_of(std::string_view name) const = 0;
  virtual std::vector<std::string> list() const = 0;
  /// `create` empties a file that exists.
  virtual std::shared_ptr<File> open(const std::string& name, Access access) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  virtual void sync() = 0;
};

/// A real folder, locked against other servers while the result lives. With `for_writing` it is
/// made if need be, for its owner only. Otherwise a folder that does not exist gives null.
std::unique_ptr<Folder> open_folder(const std::string& path, bool for_writing);

/// A real file outside any data folder.
std::shared_ptr<File> open_for_reading(const std::string& path);

}  // namespace mayfly::store
