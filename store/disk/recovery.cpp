#include "store/disk/recovery.h"

#include <fmt/format.h>

#include "store/disk/encoding.h"
#include "store/disk/replay.h"
#include "store/disk/stored_keys.h"
#include "store/run/workspace.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// Sizes the tables for the counts in a snapshot's first frame, and returns their sum.
std::uint64_t reserve_keys(Store& store, std::string_view frame, std::uint64_t file_size) {
  Decoder in(frame);
  std::uint64_t total = 0;
  for (std::size_t db = 0; db < database_count; ++db) {
    const std::uint64_t count = in.number_below(file_size);
    total += count;
    for (Shard& shard : store.shards()) {
      shard[static_cast<Db>(db)].index().reserve(count / store.partition_count());
    }
  }
  return total;
}

}  // namespace

Recovery::Recovery(Folder& folder)
    : folder_(folder),
      manifest_(Manifest::read(folder)),
      in_snapshot_(manifest_.snapshot_generation > 0) {
  if (in_snapshot_)
    snapshot_bytes_ = reader_.emplace(folder, snapshot_name, FileKind::snapshot).size();
  total_bytes_ = snapshot_bytes_;
  for (const Manifest::Log& log : manifest_.logs) {
    const FrameReader reader(folder, log_name(log.generation), FileKind::log);
    if (reader.identity() != FileIdentity{FileKind::log, manifest_.store_id, log.generation}) {
      reader.report("it is not the log that the manifest lists");
    }
    total_bytes_ += reader.size();
  }
}

bool Recovery::load_some(Workspace& workspace) {
  if (in_snapshot_) {
    load_snapshot_frame(workspace);
  } else if (next_log_ < manifest_.logs.size()) {
    load_log_frame(workspace);
  }
  // No reaper runs during a load.
  for (Shard& shard : workspace.store().shards()) {
    Budget all(SIZE_MAX);
    shard.graveyard.dismantle(all);
  }
  return !in_snapshot_ && next_log_ == manifest_.logs.size();
}

void Recovery::load_snapshot_frame(Workspace& workspace) {
  const auto frame = reader_->next();
  if (!frame) reader_->report("it is cut short, or a checksum is wrong");
  try {
    if (!keys_promised_) {
      keys_promised_ = reserve_keys(workspace.store(), *frame, reader_->size());
      return;
    }
    keys_ += load_keys(workspace, *frame);
  } catch (const Damage& damage) {
    reader_->report(damage.what());
  }
  if (!frame->empty()) return;
  if (keys_ != keys_promised_) reader_->report("it holds fewer or more keys than it says");
  if (reader_->offset() != reader_->size()) reader_->report("bytes follow its end");
  in_snapshot_ = false;
  finish_file();
}

void Recovery::load_log_frame(Workspace& workspace) {
  const Manifest::Log& log = manifest_.logs[next_log_];
  if (!reader_) reader_.emplace(folder_, log_name(log.generation), FileKind::log);
  if (const auto frame = reader_->next()) {
    try {
      changes_ += replay(workspace, *frame);
    } catch (const Damage& damage) {
      reader_->report(damage.what());
    }
    return;
  }

  log_end_ = {reader_->synced_end(), reader_->offset()};
  const bool last = ++next_log_ == manifest_.logs.size();
  const FrameReader::Tail tail = last ? reader_->examine_tail() : FrameReader::Tail::clean;
  if (log_end_.end < log.end || tail == FrameReader::Tail::damaged) {
    reader_->report("changes that had been synced are cut short, or their checksum is wrong");
  }
  if (tail == FrameReader::Tail::torn) {
    torn_tail_ = fmt::format("{} has a torn tail from offset {}, as a crash during a write leaves",
                             folder_.path_of(log_name(log.generation)), log_end_.end);
  }
  finish_file();
}

void Recovery::finish_file() {
  bytes_done_ += reader_->offset();
  reader_.reset();
}

double Recovery::progress() const {
  const std::uint64_t done = bytes_done_ + (reader_ ? reader_->offset() : 0);
  return static_cast<double>(done) / static_cast<double>(std::max<std::uint64_t>(total_bytes_, 1));
}

std::string Recovery::summary() const {
  return fmt::format("{} keys from the snapshot and {} changes from the log", keys_, changes_);
}

}  // namespace mayfly::store
