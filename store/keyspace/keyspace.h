#pragma once

#include <memory>
#include <optional>

#include "store/hashing.h"
#include "store/keyspace/key_index.h"
#include "store/keyspace/roster.h"

namespace mayfly::store {

/// One partition's share of one database. It owns the records and keeps their index, roster and
/// deadline bounds in step. It does not judge deadlines: Workspace::find does.
class Keyspace final : public Garbage {
 public:
  explicit Keyspace(Graveyard& graveyard) : graveyard_(graveyard), index_(roster_, graveyard) {}
  ~Keyspace() override;

  std::size_t size() const { return roster_.size(); }
  std::size_t timed_count() const { return timed_count_; }
  /// Of the keys that have one.
  Instant mean_deadline() const;

  const CuckooTable& table() const { return index_.table(); }
  KeyIndex& index() { return index_; }
  Roster& roster() { return roster_; }
  const Roster& roster() const { return roster_; }

  /// The key must be absent. The payload is left unwritten.
  Record* insert(std::string_view key, std::uint64_t hash, Type type, std::size_t payload_size,
                 Instant deadline);
  void erase(Record* record, std::uint64_t hash);

  /// Gives the record a payload size and a deadline, keeping the first `kept` bytes of its payload.
  /// Returns where it lives now: in place, unless it outgrew its allocation or shrank out of it.
  Record* reshape(Record* record, std::uint64_t hash, std::size_t payload_size, std::size_t kept,
                  Instant deadline) {
    const Instant before = record->deadline();
    const Record::Shape shape{record->key().size(), payload_size, deadline};
    if (!record->reshape_in_place(pool_, shape)) record = reallocate(record, hash, shape, kept);
    count_deadline(before, -1);
    count_deadline(deadline, 1);
    if (deadline < before) roster_.expect(record->slot(), deadline);
    return record;
  }

  /// Moves the record out of a page that is partly free, and says whether it did. For a record on
  /// the heap, `repack_block(block, size)` decides and returns where it is now.
  template <class RepackBlock>
  bool repack(Record* record, RepackBlock repack_block) {
    const std::size_t size = record->allocated_bytes();
    auto* const after = static_cast<Record*>(record->pooled() ? pool_.repack(record, size)
                                                              : repack_block(record, size));
    if (after != record) moved(record, after, hash_of(after->key()));
    return after != record;
  }

  /// Disposes of the record's box, if it has one.
  void unbox(Record* record) {
    if (Boxed* box = record->box()) {
      record->set_form(record->type(), false);
      graveyard_.bury(std::unique_ptr<Garbage>(box));
    }
  }

  bool dismantle(Budget& budget) override;

  /// A record with another mark has yet to be written to the snapshot under way.
  bool mark = false;
  /// While there are such records: the database that this was when the snapshot began.
  std::optional<Db> captured_as;

 private:
  __extension__ using DeadlineSum = __int128;

  Record* reallocate(Record* record, std::uint64_t hash, const Record::Shape& shape,
                     std::size_t kept);
  /// Notes that the record at `before`, which is gone, now lives at `after`.
  void moved(const Record* before, Record* after, std::uint64_t hash) {
    roster_.replace(after);
    index_.reallocated(before, after, hash);
  }
  void count_deadline(Instant deadline, std::int64_t sign) {
    if (deadline == never) return;
    timed_count_ += static_cast<std::size_t>(sign);
    deadline_sum_ += sign * unix_millis(deadline);
  }

  Graveyard& graveyard_;
  RecordPool pool_;
  Roster roster_;
  KeyIndex index_;
  std::size_t timed_count_ = 0;
  DeadlineSum deadline_sum_ = 0;
};

}  // namespace mayfly::store
