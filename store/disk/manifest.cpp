#include "store/disk/manifest.h"

#include <fmt/format.h>

#include <algorithm>

#include "store/disk/encoding.h"
#include "store/disk/frames.h"
#include "store/hashing.h"

namespace mayfly::store {
namespace {

bool is_log(std::string_view name) { return name.starts_with("log-") && name.ends_with(".mayfly"); }

[[noreturn]] void report_missing(const Folder& folder, const std::string& name) {
  throw Damage(fmt::format(
      "{} is missing. Put it back, restore the folder from a backup, or move the folder away to "
      "start empty",
      folder.path_of(name)));
}

Manifest decode(Folder& folder) {
  FrameReader reader(folder, manifest_name, FileKind::manifest);
  const auto payload = reader.next();
  if (!payload || reader.offset() != reader.size()) reader.report("wrong checksum");
  Manifest manifest{reader.identity().store_id, reader.identity().generation};
  for (Decoder in(*payload); !in.done();) manifest.logs.push_back({in.number(), in.number()});
  return manifest;
}

}  // namespace

std::string log_name(std::uint64_t generation) {
  return fmt::format("log-{:06}.mayfly", generation);
}
std::string draft_name(const std::string& name) { return name + ".draft"; }

Manifest Manifest::read(Folder& folder) {
  const std::vector<std::string> names = folder.list();
  const auto exists = [&](const std::string& name) { return std::ranges::contains(names, name); };
  const bool listed = exists(manifest_name);
  if (!listed && std::ranges::any_of(names, is_log)) report_missing(folder, manifest_name);
  Manifest manifest = listed ? decode(folder) : Manifest{random_bits()};

  if (exists(snapshot_name)) {
    const FrameReader snapshot(folder, snapshot_name, FileKind::snapshot);
    const FileIdentity& identity = snapshot.identity();
    if (!listed) manifest.store_id = identity.store_id;
    // It is newer than listed if a crash came between its renaming and the manifest's.
    if (identity.store_id != manifest.store_id ||
        identity.generation < manifest.snapshot_generation) {
      throw Damage(fmt::format(
          "{} is not the snapshot that the other files go with. To restore a snapshot, put it in "
          "an empty folder",
          folder.path_of(snapshot_name)));
    }
    manifest.note_snapshot(identity.generation);
  } else if (manifest.snapshot_generation > 0) {
    report_missing(folder, snapshot_name);
  }
  for (const Log& log : manifest.logs) {
    if (!exists(log_name(log.generation))) report_missing(folder, log_name(log.generation));
  }
  return manifest;
}

void Manifest::write(Folder& folder) const {
  FrameDraft frame;
  Encoder out(frame.bytes());
  for (const Log& log : logs) {
    out.number(log.generation);
    out.number(log.end);
  }
  FrameWriter writer(folder.open(draft_name(manifest_name), Folder::Access::create),
                     {FileKind::manifest, store_id, snapshot_generation});
  writer.append(frame);
  writer.sync();
  folder.rename(draft_name(manifest_name), manifest_name);
  folder.sync();
}

void Manifest::confirm(Folder& folder) const {
  // The last server may have died between a renaming and its sync.
  folder.sync();
  try {
    write(folder);
  } catch (const DiskError& error) {
    // The old one says as much, and a full disk should not keep the data from being read.
    const bool full =
        !error.sync_failed && (error.error_number == ENOSPC || error.error_number == EDQUOT);
    if (!full || !std::ranges::contains(folder.list(), manifest_name)) throw;
  }
  remove_leftovers(folder);
}

void Manifest::remove_leftovers(Folder& folder) const {
  for (const std::string& name : folder.list()) {
    const auto is_named = [&](const Log& log) { return log_name(log.generation) == name; };
    const bool unlisted_log = is_log(name) && std::ranges::none_of(logs, is_named);
    if (unlisted_log || name == draft_name(snapshot_name)) folder.remove(name);
  }
}

void Manifest::note_snapshot(std::uint64_t generation) {
  snapshot_generation = generation;
  std::erase_if(logs, [generation](const Log& log) { return log.generation < generation; });
}

}  // namespace mayfly::store
