// The payloads of a snapshot's frames, or a whole file.

#include "store/disk/encoding.h"
#include "store/disk/manifest.h"
#include "tests/fuzz/stored.h"
#include "tests/simulation/memory_folder.h"

namespace mayfly::fuzz {
namespace {

void check(std::string_view input) {
  test::MemoryFolder folder(
      test::MemoryFolder::Contents{{store::snapshot_name, std::string(input)}});
  if (!input.starts_with("MAYFLY-")) {
    write_frames(folder, store::snapshot_name, {store::FileKind::snapshot, 1, 1},
                 split(input, frame_break));
  }
  check_folder(folder);
}

std::string snapshot_of(const std::string& key) {
  std::string counts(store::database_count, '\0');
  counts[store::Decoder(key).number()] = 1;
  return counts.append(frame_break).append(key).append(frame_break);
}

Inputs seeds() {
  Inputs inputs = files_in("durability/format-1", store::snapshot_name);
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SmallRig rig(1);
    for (const char* line : {"FEED.CREATE x1 MATCH * ON set WITHVALUES", "XADD x0 1-1 a b",
                             "XGROUP CREATE x0 g0 0", "XREADGROUP GROUP g0 ann STREAMS x0 >"}) {
      if (seed < 2) require(!rig.run(line).starts_with('-'), line);
    }
    good_writes(rig, seed);
    for (const std::string& key : rig.stored_keys()) inputs.push_back(snapshot_of(key));
  }
  return inputs;
}

}  // namespace

const Target snapshot_target{"snapshot", check, seeds};

}  // namespace mayfly::fuzz
