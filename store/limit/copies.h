#pragma once

#include "store/command.h"
#include "store/run/workspace.h"

/// Which writes have their values copied into feeds that were created WITHVALUES.
namespace mayfly::store {

/// Whether its events may carry a value. A write that removes its key is not held to that, since
/// the copy only takes the value's place.
bool may_be_copied(const Command& command);

/// Whether the value that it leaves is among its arguments.
bool states_its_value(const Command& command);

/// How many feeds would take the value that the command leaves under `key`.
std::size_t copies_of(Workspace& workspace, Db db, const Command& command, std::string_view key);

/// Call after feeds were added or forgotten. Needs every partition.
void review_feeds(Store& store);

}  // namespace mayfly::store
