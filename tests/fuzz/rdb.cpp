// A dump without its checksum.

#include "store/rdb/importer.h"
#include "tests/fuzz/stored.h"
#include "tests/simulation/memory_folder.h"

namespace mayfly::fuzz {
namespace {

/// As a server with `rdbchecksum no` writes it.
const std::string no_checksum(8, '\0');

void check(std::string_view input) {
  test::MemoryFolder folder(
      test::MemoryFolder::Contents{{"dump", std::string(input) + no_checksum}});
  SmallRig rig(2);
  store::rdb::Importer importer(folder.open("dump", store::Folder::Access::read), "dump");
  if (!rig.load(importer)) return;
  rig.use_every_key();
  rig.wind_up();
}

Inputs seeds() {
  Inputs dumps = files_in("store/rdb/dumps", ".rdb");
  for (std::string& dump : dumps) dump.resize(dump.size() - no_checksum.size());
  return dumps;
}

}  // namespace

const Target rdb_target{"rdb", check, seeds};

}  // namespace mayfly::fuzz
