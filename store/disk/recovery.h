#pragma once

#include <optional>

#include "store/disk/loader.h"
#include "store/disk/log_file.h"

namespace mayfly::store {

/// Loads a data folder: its snapshot, then its logs. It only reads.
class Recovery final : public Loader {
 public:
  /// Throws Damage if a file is missing.
  explicit Recovery(Folder& folder);

  bool load_some(Workspace& workspace) override;
  double progress() const override;
  std::string summary() const override;

  const Manifest& manifest() const { return manifest_; }
  std::uint64_t snapshot_bytes() const { return snapshot_bytes_; }
  std::uint64_t log_bytes() const { return bytes_done_ - snapshot_bytes_; }
  /// Of the last log.
  LogExtent log_end() const { return log_end_; }
  /// Describes the unfinished write that the last log ends in, if it does.
  const std::optional<std::string>& torn_tail() const { return torn_tail_; }

 private:
  void load_snapshot_frame(Workspace& workspace);
  void load_log_frame(Workspace& workspace);
  void finish_file();

  Folder& folder_;
  Manifest manifest_;
  std::optional<FrameReader> reader_;
  bool in_snapshot_;
  std::size_t next_log_ = 0;
  std::optional<std::uint64_t> keys_promised_;
  std::uint64_t keys_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t snapshot_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t bytes_done_ = 0;
  LogExtent log_end_;
  std::optional<std::string> torn_tail_;
};

}  // namespace mayfly::store
