#pragma once

#include "store/run/workspace.h"

/// Staying under the memory limit. What frees memory needs every partition.
namespace mayfly::store {

/// What data may take: the limit, less a little for the buffers of the log and of snapshots.
/// Zero is no limit. Any core may ask.
std::size_t data_limit(const Store& store);

/// Frees garbage, then keys that are due, then keys that the policy gives up, until `bytes` more
/// fit. Returns false if they do not. Call it between commands only.
///
/// Far above the limit, as after it was lowered, a policy that evicts frees only what the request
/// takes, and leaves the rest to `shed`.
bool make_room(Workspace& workspace, std::size_t bytes);

/// One slice of getting back under the limit. The first partition's outlook asks for it.
void shed(Workspace& workspace);

/// Call after the limit or the policy may have changed.
void review_limit(Store& store);

}  // namespace mayfly::store
