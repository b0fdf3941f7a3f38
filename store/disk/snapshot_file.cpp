#include "store/disk/snapshot_file.h"

#include "store/disk/encoding.h"

namespace mayfly::store {

SnapshotFile::SnapshotFile(Folder& folder, std::uint64_t store_id, std::uint64_t generation,
                           const KeyCounts& counts)
    : folder_(folder),
      generation_(generation),
      writer_(folder.open(draft_name(snapshot_name), Folder::Access::create),
              {FileKind::snapshot, store_id, generation}) {
  FrameDraft frame;
  for (const std::uint64_t count : counts) Encoder(frame.bytes()).number(count);
  writer_.append(frame);
}

SnapshotFile::~SnapshotFile() {
  try {
    folder_.remove(draft_name(snapshot_name));
  } catch (const DiskError&) {
    // The next snapshot overwrites it, and the next start removes it.
  }
}

void SnapshotFile::append(FrameDraft& keys) {
  // One sync of it all at the end would hold up the log's syncs behind it.
  constexpr std::uint64_t most_unsynced = std::uint64_t{8} << 20;
  if (keys.empty()) return;
  writer_.append(keys);
  if (writer_.end() - writer_.synced_end() > most_unsynced) writer_.sync();
}

std::uint64_t SnapshotFile::commit(Manifest& manifest) {
  FrameDraft end;
  writer_.append(end);
  writer_.sync();
  folder_.rename(draft_name(snapshot_name), snapshot_name);
  folder_.sync();
  manifest.note_snapshot(generation_);
  manifest.write(folder_);
  manifest.remove_leftovers(folder_);
  return writer_.end();
}

}  // namespace mayfly::store
