#pragma once

#include "resp/buffer.h"
#include "store/disk/stored_values.h"

/// Keys as a snapshot holds them, in a form that does not depend on how they are kept in memory.
namespace mayfly::store {

class Workspace;

/// Writes the key with about `most` members from the bookmark on, and returns whether that was all.
bool write_key(resp::Buffer& out, const Entry& entry, Bookmark& bookmark, std::size_t most);

/// Adds the keys in a frame to the store, and returns how many. Needs every partition.
/// Throws Damage.
std::size_t load_keys(Workspace& workspace, std::string_view frame);

}  // namespace mayfly::store
