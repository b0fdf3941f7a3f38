#pragma once

#include <string_view>

#include "store/command.h"
#include "store/run/workspace.h"

/// Serving and dismissing blocked clients. Their replies travel as notices.
namespace mayfly::store {

/// Tries again, first come first, those who wait for the keys that the last request changed.
void serve_waiters(Workspace& workspace);

/// Ends the wait of the client with this ID, as a timeout or with `error`. Needs every partition.
/// Returns false if it is not blocked.
bool unblock_client(Workspace& workspace, std::uint64_t id, std::string_view error = {});

std::size_t blocked_client_count(Store& store);

/// What a blocked client's own core sends on its behalf, with the blocked command's keys as
/// arguments. Neither has a reply of its own.
extern const Command give_up_waiting;
extern const Command retry_waiting;

}  // namespace mayfly::store
