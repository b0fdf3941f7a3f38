#include "store/keyspace/garbage.h"

namespace mayfly::store {

void Graveyard::bury(std::unique_ptr<Garbage> garbage) {
  // Clients that make garbage faster than slices clear it have to pay for it themselves.
  constexpr std::size_t most_waiting = 1024;
  Budget at_once(64);
  if (waiting_.size() < most_waiting && !garbage->dismantle(at_once)) {
    waiting_.push_back(std::move(garbage));
  }
}

void Graveyard::dismantle(Budget& budget) {
  while (!waiting_.empty() && !budget.spent()) {
    if (waiting_.front()->dismantle(budget)) waiting_.pop_front();
    budget.spend();
  }
}

}  // namespace mayfly::store
