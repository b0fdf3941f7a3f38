#pragma once

#include "resp/buffer.h"
#include "store/keyspace/entry.h"
#include "store/types/stream_id.h"

/// Collections as a snapshot holds them.
namespace mayfly::store {

class Workspace;

/// How far a collection has been written. It must not change in between.
struct Bookmark {
  /// A count of members, or the cursor of a scan. Zero at the start and again at the end.
  std::uint64_t position = 0;
  StreamId next_entry;
};

/// Writes about `most` more members.
void write_members(resp::Buffer& out, Entry entry, Bookmark& bookmark, std::size_t most);

/// Adds members to an entry of the right type, which may be new and empty. Throws Damage.
void load_members(Workspace& workspace, const Entry& entry, std::string_view stored);

}  // namespace mayfly::store
