#include "store/rdb/stray_dump.h"

#include <spdlog/spdlog.h>

#include "store/key_counts.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store::rdb {
namespace {

/// Tells a store that was emptied after its import from one that has yet to get it.
const std::string receipt_name = "imported.mayfly";

std::string bytes_at(const File& file, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, file.size() - offset), '\0');
  file.read(offset, bytes);
  return bytes;
}

/// A dump starts with the time of its making, and ends with its checksum.
std::string receipt_for(const File& dump) {
  const std::uint64_t end_size = std::min<std::uint64_t>(dump.size(), 128);
  return fmt::format("{}\n{}{}", dump.size(), bytes_at(dump, 0, end_size),
                     bytes_at(dump, dump.size() - end_size, end_size));
}

}  // namespace

void leave_receipt(Folder& folder, const File& dump) {
  try {
    const auto file = folder.open(receipt_name, Folder::Access::create);
    file->write(0, receipt_for(dump));
    file->sync();
    folder.sync();
  } catch (const DiskError& error) {
    spdlog::warn("The import is saved, but the note of it is not: {}", error.what());
  }
}

void mind_stray_dump(Store& store, Folder& folder) {
  const std::vector<std::string> names = folder.list();
  const auto has = [&](const std::string& name) { return std::ranges::contains(names, name); };
  for (const std::string& name : {store.settings.foreign_log_folder, store.settings.foreign_log}) {
    if (!has(name) || has(receipt_name) || total_key_count(store) > 0) continue;
    throw std::runtime_error(fmt::format(
        "the store is empty, and {} is another server's data. Have that server SAVE, and start "
        "with --import-rdb and its dump, or move it away to start empty",
        folder.path_of(name)));
  }
  const std::string& stray_name = store.settings.foreign_dump;
  if (!has(stray_name)) return;
  if (has(receipt_name)) {
    const std::string expected = receipt_for(*folder.open(stray_name, Folder::Access::read));
    const auto receipt = folder.open(receipt_name, Folder::Access::read);
    if (bytes_at(*receipt, 0, expected.size()) == expected) return;
  }
  const std::string path = folder.path_of(stray_name);
  if (total_key_count(store) == 0) {
    throw std::runtime_error(fmt::format(
        "the store is empty, and {0} has not been imported. Start with --import-rdb {0} to load "
        "it, or move it away to start empty",
        path));
  }
  spdlog::warn(
      "{} has not been imported and is not used. Move it away, or it will stop the next "
      "start that finds the store empty",
      path);
}

}  // namespace mayfly::store::rdb
