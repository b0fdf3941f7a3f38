#include "store/disk/frames.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>

namespace mayfly::store {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 7> magic{'M', 'A', 'Y', 'F', 'L', 'Y', '-'};

struct FileHeader {
  std::array<char, 7> magic;
  FileKind kind;
  std::uint64_t version;
  std::uint64_t store_id;
  std::uint64_t generation;
  std::uint64_t checksum;
};

struct FrameHeader {
  /// Of the rest of the frame.
  std::uint64_t checksum;
  std::uint64_t payload_size;
  /// How much of the file was synced when this was written.
  std::uint64_t synced_end;
};

template <class Header>
Header header_in(std::string_view bytes) {
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

std::uint64_t checksum_of(const FileHeader& header) {
  return XXH3_64bits(&header, offsetof(FileHeader, checksum));
}

/// Seeded with the frame's place, so that neither a stale block nor a value that holds a copy of a
/// frame can pass for one.
std::uint64_t checksum_of(std::string_view frame, const FileIdentity& file, std::uint64_t offset) {
  const std::array place{file.store_id, file.generation, offset};
  frame.remove_prefix(sizeof(FrameHeader::checksum));
  return XXH3_64bits_withSeed(frame.data(), frame.size(), XXH3_64bits(place.data(), sizeof place));
}

}  // namespace

std::size_t FrameDraft::payload_size() const { return bytes_.size() - sizeof(FrameHeader); }

void FrameDraft::clear() {
  constexpr std::size_t kept = std::size_t{2} << 20;
  bytes_.reset(kept);
  bytes_.room(sizeof(FrameHeader));
  bytes_.commit(sizeof(FrameHeader));
}

FrameWriter::FrameWriter(std::shared_ptr<File> file, const FileIdentity& identity)
    : file_(std::move(file)), identity_(identity), end_(sizeof(FileHeader)) {
  FileHeader header{magic, identity.kind, format_version, identity.store_id, identity.generation};
  header.checksum = checksum_of(header);
  file_->write(0, {reinterpret_cast<const char*>(&header), sizeof header});
}

FrameWriter::FrameWriter(std::shared_ptr<File> file, const FileIdentity& identity,
                         std::uint64_t end)
    : file_(std::move(file)), identity_(identity), end_(end), synced_end_(end) {}

void FrameWriter::append(FrameDraft& frame) {
  char* const start = frame.bytes().bytes().data();
  FrameHeader header{0, frame.payload_size(), synced_end_};
  std::memcpy(start, &header, sizeof header);
  header.checksum = checksum_of(frame.bytes().view(), identity_, end_);
  std::memcpy(start, &header, sizeof header);
  file_->write(end_, frame.bytes().view());
  end_ += frame.bytes().size();
}

void FrameWriter::sync() {
  file_->sync();
  synced_end_ = end_;
}

FrameReader::FrameReader(Folder& folder, const std::string& name, FileKind kind)
    : path_(folder.path_of(name)),
      file_(folder.open(name, Folder::Access::read)),
      size_(file_->size()) {
  if (size_ < sizeof(FileHeader)) report("its header is cut short");
  const auto header = header_in<FileHeader>(bytes_at(0, sizeof(FileHeader)));
  if (header.magic != magic || header.kind != kind)
    report("it is not the kind of file that its name says");
  if (header.version > format_version) {
    throw Damage(fmt::format(
        "{} at offset {}: it has format version {}, and this server reads up to {}. Run a newer "
        "Mayfly, or restore the folder from a backup",
        path_, offsetof(FileHeader, version), header.version, format_version));
  }
  if (header.checksum != checksum_of(header)) report("its header has a wrong checksum");
  identity_ = {kind, header.store_id, header.generation};
  offset_ = sizeof(FileHeader);
}

std::optional<std::string_view> FrameReader::next() {
  latest_frame_ = offset_;
  const auto payload = frame_at(offset_);
  if (!payload) return std::nullopt;
  synced_end_ = header_in<FrameHeader>(bytes_at(offset_, sizeof(FrameHeader))).synced_end;
  offset_ += sizeof(FrameHeader) + payload->size();
  return payload;
}

FrameReader::Tail FrameReader::examine_tail() {
  Tail tail = Tail::clean;
  for (std::uint64_t at = offset_; at < size_; ++at) {
    const std::string_view bytes = bytes_at(at, std::min(sizeof(FrameHeader), size_ - at));
    if (bytes[0] != 0) tail = Tail::torn;
    if (bytes.size() < sizeof(FrameHeader)) continue;
    const std::uint64_t synced_end = header_in<FrameHeader>(bytes).synced_end;
    if (synced_end > offset_ && synced_end <= at && frame_at(at)) return Tail::damaged;
  }
  return tail;
}

void FrameReader::report(std::string_view cause) const {
  throw Damage(fmt::format(
      "{} is damaged at offset {}: {}. Restore the folder from a backup, or move it away to start "
      "empty",
      path_, latest_frame_, cause));
}

std::optional<std::string_view> FrameReader::frame_at(std::uint64_t offset) {
  if (size_ - offset < sizeof(FrameHeader)) return std::nullopt;
  const auto header = header_in<FrameHeader>(bytes_at(offset, sizeof(FrameHeader)));
  if (header.payload_size > size_ - offset - sizeof header) return std::nullopt;
  const std::string_view frame = bytes_at(offset, sizeof header + header.payload_size);
  if (header.checksum != checksum_of(frame, identity_, offset)) return std::nullopt;
  return frame.substr(sizeof header);
}

std::string_view FrameReader::bytes_at(std::uint64_t offset, std::size_t count) {
  constexpr std::size_t least_read = std::size_t{64} << 10;
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    const std::size_t size = std::min(std::max(count, least_read), size_ - offset);
    window_.clear();
    file_->read(offset, window_.room(size).first(size));
    window_.commit(size);
    window_offset_ = offset;
  }
  return window_.view().substr(offset - window_offset_, count);
}

}  // namespace mayfly::store
