#pragma once

#include "store/disk/files.h"

namespace mayfly::store {
class Store;
}

/// Keeps a start from passing over another server's data in the folder.
namespace mayfly::store::rdb {

/// Notes that this dump has been imported. A failure is only logged.
void leave_receipt(Folder& folder, const File& dump);

/// For a start with no import. Throws std::runtime_error if the store is empty and the folder has
/// another server's dump or log that was never imported. Beside stored keys, a dump gets a warning.
void mind_stray_dump(Store& store, Folder& folder);

}  // namespace mayfly::store::rdb
