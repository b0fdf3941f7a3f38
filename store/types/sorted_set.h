#pragma once

#include <optional>
#include <span>
#include <string>

#include "store/keyspace/entry.h"
#include "store/types/sorted_index.h"

namespace mayfly::store {

/// A sorted set in either form. An absent entry reads as an empty set. Ranks count from 0 at the
/// lowest score. No score is NaN or -0, and names that are passed in lie outside the record.
///
/// The packed form is a byte with the number of members, then each member in order: its name as a
/// plain packed string, and its score as a packed integer or else as the 8 bytes of the double.
class SortedSet {
 public:
  enum class Direction : std::uint8_t { up, down };
  enum class Side : std::uint8_t { before, after };

  /// The most that the packed form holds.
  static constexpr std::size_t most_packed = 128;
  static constexpr std::size_t longest_packed_name = 64;

  /// A whole value, made aside so that it can replace the one that its members came from.
  struct Value {
    /// The members are in order.
    explicit Value(std::span<const Scored> members);

    std::string packed;
    /// Null if they fit the packed form.
    std::unique_ptr<SortedIndex> box;
  };

  /// The outcome of looking a name up. It lasts until the set changes.
  class Lookup {
   public:
    std::string_view name;
    /// Nothing if there is no such member.
    std::optional<double> score;

   private:
    friend SortedSet;
    ScoredMember* node_ = nullptr;
    std::size_t offset_ = 0;
  };

  explicit SortedSet(const Entry& entry) : entry_(entry) {}

  /// Follows the record as it moves.
  const Entry& entry() const { return entry_; }

  bool indexed() const { return index() != nullptr; }
  std::size_t size() const {
    if (const SortedIndex* large = index()) return large->order().size();
    return payload().empty() ? 0 : static_cast<std::uint8_t>(payload()[0]);
  }
  Lookup find(std::string_view name) const;
  /// `rank` is below the size.
  Scored at(std::size_t rank) const;

  /// How many members come before this one.
  std::size_t rank_of(const Scored& member) const;
  /// How many members lie below a cut just before or after this score.
  std::size_t rank_at_score(double score, Side side) const;
  /// The same for a name. It has a meaning only where the names are in order.
  std::size_t rank_at_name(std::string_view name, Side side) const;

  /// Calls `visit(Scored)` on the `count` ranks from `first` up, starting from either end of
  /// them, until it returns false.
  template <class Visit>
  void walk(std::size_t first, std::size_t count, Direction direction, Visit visit) const {
    if (count == 0) return;
    if (const SortedIndex* large = index()) {
      return direction == Direction::up
                 ? large->walk<&RankTree::Cursor::forward>(first, count, visit)
                 : large->walk<&RankTree::Cursor::backward>(first + count - 1, count, visit);
    }
    std::array<const char*, most_packed> starts;
    packed::Cursor cursor = packed_at(first);
    for (std::size_t i = 0; i < count; ++i, cursor.skip(2)) {
      starts[direction == Direction::up ? i : count - 1 - i] = cursor.at();
    }
    for (std::size_t i = 0; i < count && visit(unpack(starts[i]));) ++i;
  }
  template <class Visit>
  void for_each(std::size_t first, std::size_t count, Direction direction, Visit visit) const {
    walk(first, count, direction, [&](const Scored& member) {
      visit(member);
      return true;
    });
  }

  // These three call `visit(name, score)`, in the manner of sets and hashes.

  /// In order.
  template <class Visit>
  void for_each(Visit visit) const {
    for_each(0, size(), Direction::up,
             [&](const Scored& member) { visit(member.name, member.score); });
  }
  /// Each member is equally likely. The set is not empty.
  template <class Visit>
  void random(Visit visit) const {
    const Scored member = at(random_below(size()));
    visit(member.name, member.score);
  }
  /// As MemberTable::scan. A packed set is visited whole.
  template <class Visit>
  std::uint64_t scan(std::uint64_t cursor, std::size_t count, Visit visit) const {
    if (const SortedIndex* large = index()) {
      return large->by_name().scan(
          cursor, count, [&](const ScoredMember& member) { visit(member.key(), member.score); });
    }
    for_each(visit);
    return 0;
  }

  /// Adds the member that was looked up, or gives it a new score. The entry exists.
  void put(const Lookup& member, double score);
  /// Returns whether it was there. The caller erases a key whose set is left empty.
  bool remove(std::string_view name);
  void erase(std::size_t first, std::size_t count);

 private:
  SortedIndex* index() const { return entry_ ? entry_.box<SortedIndex>() : nullptr; }
  std::string_view payload() const { return entry_ ? entry_.payload() : std::string_view(); }

  static Scored unpack(const char* at) {
    const std::string_view name = packed::plain_at(at);
    const char* const stored = name.data() + name.size();
    if (const auto whole = packed::integer_at(stored)) return {name, static_cast<double>(*whole)};
    double score = 0;
    std::memcpy(&score, packed::plain_at(stored).data(), sizeof score);
    return {name, score};
  }
  packed::Cursor packed_at(std::size_t rank) const {
    packed::Cursor cursor(payload(), 1);
    cursor.skip(2 * rank);
    return cursor;
  }

  struct Position {
    std::size_t rank;
    std::size_t offset;
  };
  /// The first packed member that `precedes` does not hold for.
  template <class Predicate>
  Position packed_after(Predicate precedes) const;
  void insert_packed(const Scored& member);
  void erase_packed(std::size_t offset, std::size_t count);

  Entry entry_;
};

/// Turns -0 into 0.
inline double without_negative_zero(double score) { return score + 0.0; }

}  // namespace mayfly::store
