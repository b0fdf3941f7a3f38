#pragma once

#include "resp/buffer.h"
#include "store/run/notices.h"

namespace mayfly::store {

/// What all of a batch's partitions agree on, so that none does its half of a command differently.
struct Occasion {
  Ticket ticket = 0;
  PreciseInstant time;
  /// Changes up to this ticket are known to be safe on disk.
  Ticket safe = 0;
  /// Why writes are refused, as an `errno`, or zero.
  int disk_failure = 0;
  /// Stored data is being loaded: nothing expires, and nothing is announced or logged.
  bool replaying = false;
};

/// What running requests leaves besides their replies.
struct Effects {
  Notices notices;
  /// See disk/journal.h.
  resp::Buffer journal;
  /// The latest ticket whose changes they made or saw before those were safe, or zero.
  Ticket depends_on = 0;
  /// If a snapshot began: the generation of the log that later changes go to.
  std::uint64_t next_log = 0;
  /// They left events in an outbox, which any task delivers.
  bool awaits_delivery = false;
};

}  // namespace mayfly::store
