#include "store/disk/log_file.h"

#include <algorithm>

namespace mayfly::store {

LogFile::LogFile(Folder& folder, Manifest& manifest, LogExtent good)
    : folder_(folder),
      manifest_(manifest),
      writer_(manifest.logs.empty()
                  ? start(std::max<std::uint64_t>(manifest.latest_generation(), 1))
                  : resume(good)) {
  seal();
}

FrameWriter LogFile::start(std::uint64_t generation) {
  FrameWriter writer(folder_.open(log_name(generation), Folder::Access::create),
                     {FileKind::log, manifest_.store_id, generation});
  writer.sync();
  folder_.sync();
  Manifest next = manifest_;
  if (!next.logs.empty()) next.logs.back().end = writer_.end();
  next.logs.push_back({generation});
  next.write(folder_);
  manifest_ = next;
  return writer;
}

FrameWriter LogFile::resume(LogExtent good) {
  constexpr std::uint64_t piece = std::uint64_t{1} << 20;
  const std::uint64_t generation = manifest_.logs.back().generation;
  const auto file = folder_.open(log_name(generation), Folder::Access::write);
  file->truncate(good.end);
  // What was just loaded may be only in the system's cache, and is about to be shown. If its sync
  // failed, the system counts it as written, so a new sync saves it only once it is written again.
  std::string bytes;
  for (std::uint64_t offset = good.synced_end; offset < good.end; offset += bytes.size()) {
    bytes.resize(std::min(piece, good.end - offset));
    file->read(offset, bytes);
    file->write(offset, bytes);
  }
  file->sync();
  return {file, {FileKind::log, manifest_.store_id, generation}, good.end};
}

void LogFile::append(FrameDraft& frame, bool for_sync) {
  constexpr std::size_t largest_small_frame = std::size_t{16} << 10;
  const std::size_t size = frame.bytes().size();
  try {
    if (for_sync && size < largest_small_frame && writer_.end() + size > zeros_end_) prepare_room();
    writer_.append(frame);
  } catch (const DiskError&) {
    zeros_end_ = 0;
    writer_.file()->truncate(writer_.end());
    throw;
  }
}

/// Syncing bytes that replace zeros takes half as long as syncing a file that grew.
void LogFile::prepare_room() {
  static const std::string zeros(std::size_t{256} << 10, '\0');
  zeros_end_ = writer_.end() + zeros.size();
  try {
    writer_.file()->write(writer_.end(), zeros);
  } catch (const DiskError&) {
    // The frame itself may still fit.
  }
}

void LogFile::seal() {
  if (writer_.end() == sealed_end_) return;
  FrameDraft empty;
  try {
    append(empty, false);
    sealed_end_ = writer_.end();
  } catch (const DiskError&) {
    // The next write meets the same trouble, and reports it.
  }
}

void LogFile::rotate(std::uint64_t generation) {
  give_back_room();
  writer_ = start(generation);
  sealed_end_ = writer_.end();
}

void LogFile::close() {
  writer_.sync();
  manifest_.logs.back().end = writer_.end();
  seal();
  give_back_room();
  try {
    manifest_.write(folder_);
  } catch (const DiskError& error) {
    // It would only let a later cut be told from a torn tail, and a full disk has no room for it.
    if (error.sync_failed) throw;
  }
}

void LogFile::give_back_room() {
  zeros_end_ = 0;
  writer_.file()->truncate(writer_.end());
  writer_.sync();
}

}  // namespace mayfly::store
