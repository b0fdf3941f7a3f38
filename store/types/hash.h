#pragma once

#include "store/keyspace/entry.h"
#include "store/types/hash_table.h"

namespace mayfly::store {

/// A hash in either form. An absent entry reads as an empty hash.
///
/// A packed hash is a two-byte count of fields, then each one's packed name and value.
/// Visitors are called as `visit(name, value, deadline)`, and the views last only for the call.
class Hash {
 public:
  struct Found {
    packed::Text value;
    Instant deadline;
  };
  static constexpr std::nullopt_t keep_deadline = std::nullopt;

  explicit Hash(const Entry& entry) : entry_(entry) {}

  /// Follows the record as it moves.
  const Entry& entry() const { return entry_; }
  bool indexed() const { return table() != nullptr; }

  std::size_t size() const;
  /// Without the fields that are due.
  std::size_t size_at(Instant now) const {
    return size() - (indexed() ? table()->count_due(now) : 0);
  }
  std::optional<Found> find(std::string_view name) const;

  template <class Visit>
  void for_each(Visit visit) const {
    if (indexed()) return table()->fields().for_each(showing(visit));
    for (packed::Cursor cursor = first(); !cursor.done();) show_next(cursor, visit);
  }

  /// As MemberTable::scan. A packed hash is visited whole.
  template <class Visit>
  std::uint64_t scan(std::uint64_t cursor, std::size_t count, Visit visit) const {
    if (indexed()) return table()->fields().scan(cursor, count, showing(visit));
    for_each(visit);
    return 0;
  }

  /// Each field is equally likely. The hash is not empty.
  template <class Visit>
  void random(Visit visit) const {
    if (indexed()) return showing(visit)(*table()->fields().random());
    packed::Cursor cursor = first();
    cursor.skip(2 * random_below(size()));
    show_next(cursor, visit);
  }

  /// Returns whether the field is new. The entry exists, and the texts lie outside its record.
  bool set(std::string_view name, std::string_view value, std::optional<Instant> deadline = never);
  /// The field exists.
  void set_deadline(std::string_view name, Instant deadline);
  /// Returns whether it was there. The caller erases a key whose hash is left empty.
  bool remove(std::string_view name);

 private:
  static constexpr std::size_t count_width = 2;

  HashTable* table() const { return entry_ ? entry_.box<HashTable>() : nullptr; }
  std::string_view payload() const { return entry_ ? entry_.payload() : std::string_view(); }
  packed::Cursor first() const { return packed::Cursor(payload(), count_width); }

  template <class Visit>
  static auto showing(Visit& visit) {
    return [&visit](const HashTable::Field& field) {
      visit(field.key(), field.value().view(), field.deadline());
    };
  }
  template <class Visit>
  static void show_next(packed::Cursor& cursor, Visit& visit) {
    const packed::Text name = cursor.next();
    visit(name.view(), cursor.next().view(), never);
  }

  void set_count(std::size_t count);
  HashTable& index();

  Entry entry_;
};

}  // namespace mayfly::store
