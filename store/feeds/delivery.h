#pragma once

#include <vector>

#include "store/keyspace/entry.h"

namespace mayfly::store {

class Store;
class Workspace;

/// Both need every partition.
bool has_undelivered_events(Store& store);

/// Moves the events of all outboxes into their streams, in the order of their requests, and forgets
/// the feeds that have ended. Returns the streams that grew. `Workspace::deliver` is its caller.
std::vector<Entry> empty_outboxes(Workspace& workspace);

}  // namespace mayfly::store
