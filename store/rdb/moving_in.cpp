#include "store/rdb/moving_in.h"

#include <spdlog/spdlog.h>

#include "store/key_counts.h"
#include "store/rdb/stray_dump.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store::rdb {

MovingIn::MovingIn(Store& store, std::shared_ptr<File> dump, std::optional<Destination> destination)
    : store_(store),
      dump_(std::move(dump)),
      importer_(dump_, store.settings.import_rdb),
      destination_(destination) {
  const std::string& path = store.settings.import_rdb;
  if (const std::uint64_t keys = total_key_count(store)) {
    throw std::runtime_error(fmt::format(
        "--import-rdb needs an empty store, and {} is not empty: it holds {} keys. Start without "
        "the flag to serve those, or give another --dir to import {}",
        store.settings.dir, keys, path));
  }
  spdlog::info("Importing {}, of {} bytes", path, dump_->size());
}

bool MovingIn::load_some(Workspace& workspace) {
  if (imported_) return save_some();
  imported_ = importer_.load_some(workspace);
  if (!imported_) return false;
  for (const std::string& line : importer_.omissions()) spdlog::warn("{}", line);
  if (!destination_) return true;
  spdlog::info("The dump is sound; saving it as a snapshot");
  const auto [folder, manifest] = *destination_;
  snapshot_.emplace(*folder, manifest->store_id, manifest->latest_generation() + 1,
                    key_counts(store_));
  return false;
}

bool MovingIn::save_some() {
  if (shards_saved_ == store_.partition_count()) {
    snapshot_bytes_ = snapshot_->commit(*destination_->manifest);
    snapshot_.reset();
    leave_receipt(*destination_->folder, *dump_);
    return true;
  }
  Shard& shard = store_.shards()[shards_saved_];
  if (!capture_) capture_.emplace(shard.keyspaces);
  Budget budget(4096);
  capture_->advance(budget, shard.graveyard);
  snapshot_->append(capture_->output);
  capture_->output.clear();
  if (capture_->finished()) {
    capture_.reset();
    ++shards_saved_;
  }
  return false;
}

double MovingIn::progress() const {
  if (!destination_) return importer_.progress();
  constexpr double reading_share = 0.8;
  const double saved =
      static_cast<double>(shards_saved_) / static_cast<double>(store_.partition_count());
  return reading_share * importer_.progress() + (1 - reading_share) * saved;
}

}  // namespace mayfly::store::rdb
