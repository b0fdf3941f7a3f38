#pragma once

#include <vector>

#include "store/basics.h"

namespace mayfly::store {

/// When a partition's keys last changed, so that a read waits for the disk only if what it saw is
/// still on its way there. Keys share places by hash: a collision costs only a wait.
class RecentChanges {
 public:
  Ticket latest() const { return latest_; }
  Ticket of(std::uint64_t hash) const {
    return by_hash_.empty() ? wiped_ : std::max(wiped_, by_hash_[hash % places]);
  }

  void note(std::uint64_t hash, Ticket ticket) {
    if (by_hash_.empty()) by_hash_.resize(places);
    latest_ = by_hash_[hash % places] = ticket;
  }
  void note_all(Ticket ticket) { latest_ = wiped_ = ticket; }

 private:
  static constexpr std::size_t places = 16384;

  Ticket latest_ = 0;
  Ticket wiped_ = 0;
  std::vector<Ticket> by_hash_;
};

}  // namespace mayfly::store
