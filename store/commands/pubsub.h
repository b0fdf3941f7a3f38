#pragma once

#include "store/command.h"

namespace mayfly::store {

/// Drops every subscription of the calling client without a reply. Needs to run `alone`.
void stop_listening(Call& call);

/// What a client's own core sends when a subscriber disconnects.
extern const Command forget_subscriber;

/// Takes an ID, a key pattern, a database or "*", then event names; none means every change.
extern const Command add_tap;
/// Takes the ID.
extern const Command remove_tap;

}  // namespace mayfly::store
