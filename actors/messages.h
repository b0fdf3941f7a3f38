#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <expected>
#include <functional>
#include <memory>

#include "actors/order.h"
#include "store/disk/snapshot_file.h"
#include "store/run/notices.h"
#include "store/run/upkeep.h"

/// What the actors inside the server say to each other. None of it leaves the process.
namespace mayfly::actors {

struct Round;

/// To a partition: run your lane when its turn comes.
struct Piece {
  Ticket ticket;
  Round* round;
};
/// To the round's origin: every lane has run.
struct Ran {
  Round* round;
};
/// To the origin's coordinator: all lenders have reached the loan, and wait until Returned.
struct Lent {
  Round* round;
};
/// To a lender. Has the round only if the lender has more of it to run.
struct Returned {
  Round* round;
};

/// To a reaper, in answer to its sample.
struct Reaped {
  store::Outlook outlook;
};
/// To a reaper: a write brought work sooner than it was last told.
struct EarlierWork {
  store::Outlook outlook;
};

/// To a subscriber actor: one ticket's notices for the clients of its core.
struct Post {
  Ticket ticket;
  /// They wait until this ticket is safe on disk.
  Ticket depends_on;
  std::shared_ptr<store::Notices> notices;
};

/// To the log writer: one ticket's changes, from all of its partitions.
struct Changes {
  Ticket ticket;
  std::shared_ptr<resp::Buffer> journal;
  /// If not zero, a snapshot began here, and later changes go to the log of this generation.
  std::uint64_t next_log;
  /// A delivery to feeds is about to follow, and should share this ticket's sync.
  bool awaits_delivery;
};

/// To the snapshot writer: first this, then Captured from each partition and perhaps a Rotated.
struct SnapshotBegun {
  std::uint64_t store_id;
  std::uint64_t generation;
  store::KeyCounts counts;
  bool rotates_log;
};
struct Captured {
  std::shared_ptr<store::FrameDraft> keys;
  bool last;
};
struct Rotated {
  /// Of the logs that the snapshot will replace.
  std::expected<std::uint64_t, store::DiskError> replaced_bytes;
};

/// See OrderedActor.
struct Nudge {};
struct Cleared {
  Ticket horizon;
};

/// To a core, from any thread: call this on your loop.
struct Errand {
  std::function<void()> run;
};

}  // namespace mayfly::actors

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Piece)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Ran)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Lent)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Returned)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Reaped)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::EarlierWork)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Post)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Changes)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::SnapshotBegun)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Captured)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Rotated)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Nudge)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Cleared)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(mayfly::actors::Errand)
