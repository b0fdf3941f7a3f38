#pragma once

#include <memory>
#include <optional>
#include <string>

#include "resp/buffer.h"
#include "store/disk/files.h"

/// What all of Mayfly's files look like: a header, then checksummed frames.
/// docs/format.md describes the bytes.
namespace mayfly::store {

inline constexpr std::uint32_t format_version = 1;

enum class FileKind : char { manifest = 'M', snapshot = 'S', log = 'L' };

struct FileIdentity {
  FileKind kind;
  /// Random, and the same in all the files of one store.
  std::uint64_t store_id = 0;
  std::uint64_t generation = 0;

  bool operator==(const FileIdentity&) const = default;
};

/// A frame being filled. It leaves room for its header, so that it is written with one call.
class FrameDraft {
 public:
  FrameDraft() { clear(); }

  bool empty() const { return payload_size() == 0; }
  std::size_t payload_size() const;
  /// Append the payload here.
  resp::Buffer& bytes() { return bytes_; }
  void clear();

 private:
  resp::Buffer bytes_;
};

class FrameWriter {
 public:
  /// Starts a new file with its header.
  FrameWriter(std::shared_ptr<File> file, const FileIdentity& identity);
  /// Goes on with a file whose frames end at `end`, and are synced.
  FrameWriter(std::shared_ptr<File> file, const FileIdentity& identity, std::uint64_t end);

  const std::shared_ptr<File>& file() const { return file_; }
  std::uint64_t end() const { return end_; }
  std::uint64_t synced_end() const { return synced_end_; }

  /// If it throws, the next frame goes to the same place.
  void append(FrameDraft& frame);
  void sync();
  /// For a sync done elsewhere, which began when the frames ended at `end`.
  void note_synced(std::uint64_t end) { synced_end_ = std::max(synced_end_, end); }

 private:
  std::shared_ptr<File> file_;
  FileIdentity identity_;
  std::uint64_t end_;
  std::uint64_t synced_end_ = 0;
};

class FrameReader {
 public:
  /// Throws Damage if the header is not that of a `kind` file in a known format.
  FrameReader(Folder& folder, const std::string& name, FileKind kind);

  const FileIdentity& identity() const { return identity_; }
  std::uint64_t size() const { return size_; }
  /// Where the frames read so far end.
  std::uint64_t offset() const { return offset_; }
  /// How much of the file those frames say was synced.
  std::uint64_t synced_end() const { return synced_end_; }

  /// The next payload, valid until the next call. Nothing at the end or at bytes that are no frame.
  std::optional<std::string_view> next();

  /// What follows the last good frame.
  enum class Tail : std::uint8_t {
    /// Nothing, or zeros.
    clean,
    /// Bytes that no later frame vouches for, as a crash before their sync leaves them.
    torn,
    /// A later frame says that these bytes had been synced.
    damaged,
  };
  Tail examine_tail();

  /// Throws Damage that names the file, the offset of the latest frame and what to do.
  [[noreturn]] void report(std::string_view cause) const;

 private:
  std::optional<std::string_view> frame_at(std::uint64_t offset);
  std::string_view bytes_at(std::uint64_t offset, std::size_t count);

  std::string path_;
  std::shared_ptr<File> file_;
  std::uint64_t size_;
  FileIdentity identity_;
  std::uint64_t offset_ = 0;
  std::uint64_t synced_end_ = 0;
  std::uint64_t latest_frame_ = 0;
  resp::Buffer window_;
  std::uint64_t window_offset_ = 0;
};

}  // namespace mayfly::store
