#pragma once

#include "store/disk/frames.h"
#include "store/disk/manifest.h"

namespace mayfly::store {

/// How far a log was found to be good.
struct LogExtent {
  /// Up to here it is known to have been synced.
  std::uint64_t synced_end = 0;
  std::uint64_t end = 0;
};

/// The log that is being appended to. Every call throws DiskError on failure.
class LogFile {
 public:
  /// Goes on with the manifest's last log after cutting it off at its good end, or starts one if
  /// there is none.
  LogFile(Folder& folder, Manifest& manifest, LogExtent good);

  FrameWriter& writer() { return writer_; }

  /// If it throws, nothing of the frame is left and it can be tried again.
  /// `for_sync` says that a sync will follow at once.
  void append(FrameDraft& frame, bool for_sync);

  /// Adds an empty frame that vouches for all that is synced. Without it, damage to the last
  /// frames would look like a torn tail. Nothing else depends on it, so a full disk is no error.
  void seal();

  /// Syncs this log and goes on in a new one. If it throws, this one is still in use.
  void rotate(std::uint64_t generation);

  /// Seals and syncs, and gives back the room that was prepared.
  void close();

 private:
  FrameWriter start(std::uint64_t generation);
  FrameWriter resume(LogExtent good);
  void prepare_room();
  /// Also syncs.
  void give_back_room();

  Folder& folder_;
  Manifest& manifest_;
  FrameWriter writer_;
  std::uint64_t zeros_end_ = 0;
  std::uint64_t sealed_end_ = 0;
};

}  // namespace mayfly::store
