#pragma once

#include <span>

#include "store/types/stream.h"

/// Which entries a feed holds on to. An entry counts as acknowledged once the feed has a group, and
/// every group has read past it and has it pending no more.
namespace mayfly::store {

/// Applies MAXLEN. The stream has a feed.
void drop_excess(Stream& stream);

/// Call after a group of any stream has moved or gone: a feed lets its acknowledged entries go.
/// Those behind an unacknowledged one are looked for only from `low` to `high`.
void release_acknowledged(Stream& stream, StreamId low = least_id, StreamId high = greatest_id);
/// The same after these were acknowledged.
void release_acknowledged(Stream& stream, std::span<const StreamId> ids);

/// How many entries are not yet acknowledged. The stream is a feed.
std::size_t backlog_of(const Stream& stream);

}  // namespace mayfly::store
