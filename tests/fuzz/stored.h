#pragma once

#include "store/disk/frames.h"
#include "store/disk/loader.h"
#include "tests/fuzz/target.h"
#include "tests/support/rig.h"

/// What the targets that fill a store have in common.
namespace mayfly::fuzz {

/// A store in which no short input can ask for much memory or time.
class SmallRig : public test::Rig {
 public:
  explicit SmallRig(std::size_t partitions);

  /// Returns false if the loader refuses its files.
  bool load(store::Loader& loader);
  /// Each key as a snapshot would hold it.
  Inputs stored_keys();

  /// Reads and changes each.
  void use_every_key();
  /// Its keys must load from a snapshot, and give back all their memory as they expire or are
  /// flushed.
  void wind_up();

 private:
  void with_workspace(const std::function<void(store::Workspace&)>& work);

  std::size_t empty_bytes_;
};

/// Separates the frames of a file in an input.
inline constexpr std::string_view frame_break = "\n--\n";

/// Writes each frame with a good checksum, which a fuzzer could not find.
store::FrameWriter write_frames(store::Folder& folder, const std::string& name,
                                const store::FileIdentity& identity,
                                std::span<const std::string_view> frames);

/// Loads a data folder and, unless it is refused, puts what it held to use.
void check_folder(store::Folder& folder);

/// Runs a few random writes, and returns those that succeeded.
std::vector<test::Words> good_writes(SmallRig& rig, std::uint64_t seed);

}  // namespace mayfly::fuzz
