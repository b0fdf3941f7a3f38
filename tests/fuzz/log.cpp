// The payload of the manifest, those of the log's frames, and last any bytes that follow them.

#include "store/disk/journal.h"
#include "store/disk/manifest.h"
#include "tests/fuzz/stored.h"
#include "tests/simulation/memory_folder.h"

namespace mayfly::fuzz {
namespace {

void check(std::string_view input) {
  const auto pieces = split(input, frame_break);
  if (pieces.size() < 2) return;
  test::MemoryFolder folder;
  write_frames(folder, store::manifest_name, {store::FileKind::manifest, 1, 0},
               std::span(pieces).first(1));
  const auto log = write_frames(folder, store::log_name(1), {store::FileKind::log, 1, 1},
                                std::span(pieces).subspan(1, pieces.size() - 2));
  log.file()->write(log.end(), pieces.back());
  check_folder(folder);
}

std::string log_of(const std::vector<test::Words>& changes, store::Instant time) {
  resp::Buffer bytes;
  store::Encoder(bytes).number(1);
  store::Encoder(bytes).number(0);
  bytes.append(frame_break);
  store::journal::write_time(bytes, time);
  for (const test::Words& words : changes) {
    store::journal::write_command(bytes, {},
                                  std::vector<std::string_view>(words.begin(), words.end()));
  }
  bytes.append(frame_break);
  return std::string(bytes.view());
}

Inputs seeds() {
  Inputs inputs;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SmallRig rig(1);
    inputs.push_back(log_of(good_writes(rig, seed), rig.now()));
  }
  std::vector<test::Words> own;
  for (const char* line :
       {"FEED.CREATE f MATCH * ON expired,hexpired WITHVALUES", "MSET a 1 b 2", "@expired a",
        "@evicted b", "HSET h a 1 b 2", "@hexpired h a", "SADD s a b", "@spop s a", "@deliver"}) {
    own.push_back(test::words_of(line));
  }
  inputs.push_back(log_of(own, store::Instant(store::Millis(5))) +
                   "a tail that is torn, or damaged");
  return inputs;
}

}  // namespace

const Target log_target{"log", check, seeds};

}  // namespace mayfly::fuzz
