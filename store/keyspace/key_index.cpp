#include "store/keyspace/key_index.h"

#include <array>
#include <limits>

#include "store/hashing.h"

namespace mayfly::store {

KeyIndex::KeyIndex(const Roster& roster, Graveyard& graveyard)
    : roster_(roster),
      graveyard_(graveyard),
      table_(std::make_unique<CuckooTable>(least_capacity)) {}

void KeyIndex::added(Record* record, std::uint64_t hash) {
  // Starting at 87% full, this pace ends the resizing by 95%; eight-slot buckets fill to 98%.
  constexpr std::size_t insertions_a_step = 8;
  constexpr std::size_t units_a_step = 192;
  if (!table_->insert(record, hash)) [[unlikely]] {
    // Only a tiny table has such bad luck.
    resize_now(CuckooTable::capacity_for(table_->capacity() + 1));
  } else if (roster_.size() % insertions_a_step == 0 && (next_ != nullptr || too_full())) {
    Budget budget(units_a_step);
    resize_some(budget);
  } else if (foreseen_ == 0 && nearly_too_full()) {
    foresee(true);
  }
}

void KeyIndex::reallocated(const Record* before, Record* after, std::uint64_t hash) {
  table_->replace(before, after, hash);
  if (after->slot() < copied_) next_->replace(before, after, hash);
}

void KeyIndex::removed(const Record* record, std::uint64_t hash, Record* moved) {
  table_->erase(record, hash);
  if (foreseen_ != 0 && !nearly_too_full()) foresee(false);
  if (record->slot() >= copied_) return;
  next_->erase(record, hash);
  if (copied_ > roster_.size()) {
    copied_ = roster_.size();
  } else {
    copy_to_next(moved, hash_of(moved->key()));
  }
}

void KeyIndex::resize_some(Budget& budget) {
  if (budget.spent() || !wants_resizing()) return;
  if (next_ == nullptr) start_resizing(capacity_to_hold(roster_.size()));

  constexpr std::size_t group = 16;
  while (next_->fault_in(budget) && !budget.spent()) {
    const std::size_t first = copied_;
    const std::size_t count = std::min(group, roster_.size() - first);
    std::array<std::uint64_t, group> hashes;
    for (std::size_t i = 0; i < count; ++i) {
      if (first + i + group < roster_.size()) __builtin_prefetch(roster_[first + i + group]);
      hashes[i] = hash_of(roster_[first + i]->key());
      next_->prefetch_buckets(hashes[i]);
    }
    for (std::size_t i = 0; i < count && copied_ == first + i; ++i) {
      copy_to_next(roster_[copied_++], hashes[i]);
    }
    budget.spend(count);
    if (copied_ == roster_.size()) {
      graveyard_.bury(std::exchange(table_, std::move(next_)));
      copied_ = 0;
      return;
    }
  }
}

std::size_t KeyIndex::capacity_to_hold(std::size_t count) {
  return CuckooTable::capacity_for(std::max(least_capacity, count + count / 3));
}

void KeyIndex::reserve(std::size_t count) {
  const std::size_t capacity = CuckooTable::capacity_for(count + count / 7 + 1);
  if (capacity > table_->capacity()) resize_now(capacity);
}

void KeyIndex::resize_now(std::size_t capacity) {
  start_resizing(capacity);
  Budget all(std::numeric_limits<std::size_t>::max());
  resize_some(all);
}

void KeyIndex::discard() {
  graveyard_.bury(std::move(table_));
  if (next_ != nullptr) graveyard_.bury(std::move(next_));
}

void KeyIndex::foresee(bool growth) {
  const auto bytes = static_cast<std::int64_t>(
      growth ? CuckooTable::bytes_for(capacity_to_hold(most_held() + 1)) : 0);
  heap::foreseen += bytes - std::exchange(foreseen_, bytes);
}

void KeyIndex::start_resizing(std::size_t capacity) {
  foresee(false);
  if (next_ != nullptr) graveyard_.bury(std::move(next_));
  next_ = std::make_unique<CuckooTable>(capacity);
  copied_ = 0;
}

void KeyIndex::copy_to_next(Record* record, std::uint64_t hash) {
  if (!next_->insert(record, hash)) start_resizing(next_->capacity() * 2);
}

}  // namespace mayfly::store
