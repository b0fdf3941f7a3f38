#pragma once

#include <memory>
#include <string>

#include "resp/buffer.h"
#include "store/basics.h"
#include "store/disk/files.h"
#include "store/longest_string.h"

/// The dump format of Redis and Valkey. Bytes that break it throw Damage.
namespace mayfly::store::rdb {

/// Something that a sound dump may hold, but Mayfly cannot. The message names it.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Text from a dump, made short and safe for a message.
std::string quoted(std::string_view text);

std::uint64_t big_endian(std::string_view bytes);

/// Reads a dump's numbers and strings from front to back, and sums what it has read.
class Input {
 public:
  explicit Input(std::shared_ptr<File> file) : file_(std::move(file)), size_(file_->size()) {}

  std::uint64_t size() const { return size_; }
  std::uint64_t offset() const { return window_offset_ + used_; }
  std::uint64_t left() const { return size_ - offset(); }
  /// The CRC-64 of all bytes before the offset.
  std::uint64_t checksum() const;

  /// The view lasts until the next read. For a few bytes only.
  std::string_view take(std::size_t count) {
    if (window_.size() - used_ < count) refill(count);
    return window_.view().substr(std::exchange(used_, used_ + count), count);
  }
  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
  /// Signed and little-endian.
  std::int64_t integer(std::size_t width);
  /// In the form of one to nine bytes that lengths have.
  std::uint64_t number() { return number_from(byte()); }
  /// The number of things that follow, none of which is empty.
  std::uint64_t count();
  /// A string in any of its forms. It replaces what `room` held.
  std::string_view text(resp::Buffer& room, std::size_t longest = longest_string);

 private:
  void refill(std::size_t count);
  std::uint64_t number_from(std::uint8_t first);
  void copy(std::uint64_t length, resp::Buffer& room, std::size_t longest);
  void decompress(resp::Buffer& room, std::size_t longest);

  std::shared_ptr<File> file_;
  std::uint64_t size_;
  resp::Buffer window_;
  std::uint64_t window_offset_ = 0;
  std::size_t used_ = 0;
  std::uint64_t checksum_before_window_ = 0;
  resp::Buffer compressed_;
};

/// Dumps write -1 for no time. Earlier times are as good as 1970.
inline Instant instant_or_never(std::int64_t millis) {
  return millis == -1 ? never : Instant(Millis(std::max<std::int64_t>(millis, 0)));
}

}  // namespace mayfly::store::rdb
