#pragma once

#include <memory>

#include "store/keyspace/cuckoo_table.h"
#include "store/keyspace/roster.h"

namespace mayfly::store {

/// Finds the roster's records by key, and resizes without a pause.
///
/// To resize, it fills a second table from the roster in slices while the first stays complete, so
/// a lookup only ever consults one. Each insertion does a little of that work too, which finishes
/// it before the first table is full. Call each of the notes below after changing the roster.
class KeyIndex {
 public:
  KeyIndex(const Roster& roster, Graveyard& graveyard);
  ~KeyIndex() { foresee(false); }

  const CuckooTable& table() const { return *table_; }

  void added(Record* record, std::uint64_t hash);
  void reallocated(const Record* before, Record* after, std::uint64_t hash);
  /// `moved` took the removed record's slot, or is null.
  void removed(const Record* record, std::uint64_t hash, Record* moved);

  bool wants_resizing() const { return next_ != nullptr || too_full() || too_empty(); }
  void resize_some(Budget& budget);
  /// Grows at once to hold `count` keys.
  void reserve(std::size_t count);

  /// Gives up the tables, after which the index is unusable.
  void discard();

 private:
  static constexpr std::size_t least_capacity = 128;

  /// With room to grow.
  static std::size_t capacity_to_hold(std::size_t count);

  std::size_t most_held() const { return table_->capacity() / 8 * 7; }
  bool too_full() const { return roster_.size() > most_held(); }
  bool nearly_too_full() const { return roster_.size() > table_->capacity() / 32 * 27; }
  bool too_empty() const {
    return table_->capacity() > least_capacity && roster_.size() < table_->capacity() / 8;
  }
  /// Keeps `heap::foreseen` in step with whether the next table is soon to be made.
  void foresee(bool growth);
  void start_resizing(std::size_t capacity);
  void resize_now(std::size_t capacity);
  void copy_to_next(Record* record, std::uint64_t hash);

  const Roster& roster_;
  Graveyard& graveyard_;
  std::unique_ptr<CuckooTable> table_;
  std::unique_ptr<CuckooTable> next_;
  std::size_t copied_ = 0;  // The slots below this are in `next_`.
  std::int64_t foreseen_ = 0;
};

}  // namespace mayfly::store
