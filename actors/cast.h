#pragma once

#include <caf/actor.hpp>
#include <caf/fwd.hpp>

#include "actors/core.h"
#include "actors/pinned_handle.h"

namespace mayfly::actors {

/// The actors of one core.
struct Cast {
  PinnedHandle partition;
  caf::actor reaper;
  PinnedHandle coordinator;
  caf::actor subscriber;
  caf::actor dispatcher;
};

/// Owns one partition's keys, and runs its lane of each batch in ticket order.
/// Receives: Piece, Returned.  Sends: Ran and Lent to a batch's origin; Reaped and EarlierWork to
/// its reaper; Captured to the snapshot writer.
PinnedHandle spawn_partition(caf::actor_system& system, Core& core);

/// Paces expiry and other upkeep on one core. Owns no keys.
/// Receives: Reaped, EarlierWork.  Sends: a Piece with a sample to its partition.
caf::actor spawn_reaper(caf::actor_system& system, Core& core);

/// Runs the requests of its core that need several partitions, once those are all lent.
/// Receives: Lent.  Sends: Returned.
PinnedHandle spawn_coordinator(caf::actor_system& system, Core& core);

/// Delivers events, messages and the replies that had to wait to its core's clients, in the order
/// that they happened and once they are safe on disk. It only appends to their output, so none can
/// slow it.
/// Receives: Post.
caf::actor spawn_subscriber(caf::actor_system& system, Core& core);

/// Stands for the core itself, which sends Pieces, Posts and Changes.
/// Receives: Ran, Errand.
caf::actor spawn_dispatcher(caf::actor_system& system, Core& core);

}  // namespace mayfly::actors
