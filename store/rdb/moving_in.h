#pragma once

#include "store/disk/snapshot_file.h"
#include "store/rdb/importer.h"
#include "store/shard/capture.h"

namespace mayfly::store {
class Store;
}

namespace mayfly::store::rdb {

/// Imports a dump into an empty store, and then saves that as the folder's snapshot. Until the
/// snapshot is whole, the folder holds the store that it held before.
class MovingIn final : public Loader {
 public:
  /// The manifest is kept up to date.
  struct Destination {
    Folder* folder;
    Manifest* manifest;
  };

  /// `dump` is the file that the settings name. With no destination, nothing is saved.
  /// Throws std::runtime_error if the store is not empty.
  MovingIn(Store& store, std::shared_ptr<File> dump, std::optional<Destination> destination);

  bool load_some(Workspace& workspace) override;
  double progress() const override;
  std::string summary() const override { return importer_.summary(); }

  std::uint64_t snapshot_bytes() const { return snapshot_bytes_; }

 private:
  bool save_some();

  Store& store_;
  std::shared_ptr<File> dump_;
  Importer importer_;
  std::optional<Destination> destination_;
  bool imported_ = false;

  std::optional<SnapshotFile> snapshot_;
  std::optional<Capture> capture_;
  std::size_t shards_saved_ = 0;
  std::uint64_t snapshot_bytes_ = 0;
};

}  // namespace mayfly::store::rdb
