#pragma once

#include "store/call.h"

namespace mayfly::store {

/// For a key that a command gave a deadline which has passed.
void expire_now(Call& call, const Entry& entry);

/// Gives the key a deadline, or removes the key if that has passed.
void change_deadline(Call& call, Entry entry, Instant deadline);

/// Returns false if the key had no deadline.
bool remove_deadline(Call& call, Entry entry);

}  // namespace mayfly::store
