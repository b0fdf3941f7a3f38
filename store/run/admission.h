#pragma once

#include "store/run/batch.h"

namespace mayfly::store {

/// Takes a client's next request into a batch: refuses it, queues it for EXEC, runs it if it is
/// `local`, or routes it to its partitions. Its arguments are `batch.args` from `first_arg` on.
///
/// Returns false if the client's next request has to wait until this batch is done.
bool admit(Batch& batch, Session& session, std::size_t first_arg);

/// The same for a command that the server sends on a client's behalf. It is never refused or
/// queued, and is the client's last request in the batch.
void admit_internal(Batch& batch, Session& session, const Command& command, Args rest = {});

/// Answers the client's next request with an error.
void admit_error(Batch& batch, Session& session, std::string_view error);

}  // namespace mayfly::store
