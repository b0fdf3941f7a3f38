#pragma once

#include "store/disk/frames.h"
#include "store/disk/manifest.h"
#include "store/key_counts.h"

namespace mayfly::store {

/// A snapshot being written: a frame of key counts, frames of keys in any order, an empty frame.
/// Every call throws DiskError on failure.
class SnapshotFile {
 public:
  SnapshotFile(Folder& folder, std::uint64_t store_id, std::uint64_t generation,
               const KeyCounts& counts);
  /// Removes the file unless it was committed.
  ~SnapshotFile();

  void append(FrameDraft& keys);

  /// Makes this the store's snapshot, removes the logs that it replaces, and returns its size.
  std::uint64_t commit(Manifest& manifest);

 private:
  Folder& folder_;
  std::uint64_t generation_;
  FrameWriter writer_;
};

}  // namespace mayfly::store
