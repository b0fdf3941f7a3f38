#pragma once

#include <array>
#include <memory>
#include <vector>

#include "store/keyspace/record.h"
#include "store/keyspace/record_address.h"

namespace mayfly::store {

/// Every record of a keyspace in one dense array, with a guide to where deadlines fall.
///
/// Removal moves the last record into the gap, so a walk from the top down meets every record that
/// stays throughout. Blocks, groups of blocks and pages each know a lower bound of their earliest
/// deadline. Only a deadline that moves earlier touches a bound; sampling tightens them again.
class Roster {
 public:
  std::size_t size() const { return size_; }
  Record* operator[](std::size_t slot) const { return at(slot).get(); }

  void push(Record* record);
  /// Puts a record that was reallocated in its slot.
  void replace(Record* record) { at(record->slot()) = RecordAddress(record); }
  /// Returns the record that moved into the slot, if any did.
  Record* remove(std::size_t slot);
  /// Forgets the last record without touching any.
  Record* pop();

  /// Notes that the record in `slot` has work for the reaper at `due`.
  void expect(std::size_t slot, Instant due);
  /// Nothing is due before this.
  Instant earliest() const { return earliest_; }

  /// Looks only where something can be due, and appends what is. The caller removes each such
  /// record or calls `expect` for it again. Successive calls go round, so no page starves.
  void sample_due(Instant now, Budget& budget, std::vector<Record*>& due);

  /// Goes round the records that have a deadline, one a call, skipping stretches that hold none.
  /// There must be one.
  Record* next_timed();

 private:
  static constexpr std::size_t block_slots = 8;
  static constexpr std::size_t group_blocks = 16;
  static constexpr std::size_t page_groups = 36;  // A page just fits 32 KiB.
  static constexpr std::size_t group_slots = block_slots * group_blocks;
  static constexpr std::size_t page_slots = group_slots * page_groups;

  /// Unaligned, the allocator would spread it over one more of the system's pages.
  struct alignas(4096) Page : heap::Counted {
    Page();

    std::array<RecordAddress, page_slots> records;
    std::array<Instant, page_groups * group_blocks> block_bounds;
    std::array<Instant, page_groups> group_bounds;
  };

  RecordAddress& at(std::size_t slot) const {
    return pages_[slot / page_slots]->records[slot % page_slots];
  }
  /// Makes the bounds over `slot` as late as its block allows.
  void tighten(std::size_t slot);
  void sample_page(std::size_t index, Instant now, Budget& budget, std::vector<Record*>& due);

  heap::Vector<std::unique_ptr<Page>> pages_;
  heap::Vector<Instant> page_bounds_;
  Instant earliest_ = never;
  std::size_t size_ = 0;
  std::size_t pages_left_in_round_ = 0;
  std::size_t hand_ = 0;  // Where `next_timed` goes on.
};

}  // namespace mayfly::store
