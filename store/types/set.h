#pragma once

#include <memory>
#include <string_view>

#include "store/keyspace/entry.h"
#include "store/types/packed.h"
#include "store/types/set_table.h"

namespace mayfly::store {

/// A set in any of its forms. An absent entry reads as an empty set.
///
/// The first byte of a packed set is `integers` plus the width of the sorted integers that follow,
/// or else a count. After a count come the prefix that all members share, like "user:", and the
/// rest of each member, as packed strings.
class Set {
 public:
  explicit Set(const Entry& entry) : entry_(entry) {}

  /// Follows the record as it moves.
  const Entry& entry() const { return entry_; }
  bool indexed() const { return table() != nullptr; }
  /// As OBJECT ENCODING names it.
  std::string_view encoding() const;

  std::size_t size() const;
  bool contains(std::string_view member) const;

  /// Each member is equally likely. The set is not empty.
  template <class Visit>
  void random(Visit visit) const {
    visit(indexed() ? table()->members.random()->key() : Speller(*this).at(random_offset()));
  }

  /// Calls `visit(member)` until it returns false, and returns whether it never did.
  /// The view lasts only for the call.
  template <class Visit>
  bool every(Visit visit) const {
    if (const SetTable* large = table()) {
      return large->members.every([&](const auto& member) { return visit(member.key()); });
    }
    Speller speller(*this);
    for (std::size_t offset = first(); offset < payload().size(); offset += size_at(offset)) {
      if (!visit(speller.at(offset))) return false;
    }
    return true;
  }
  template <class Visit>
  void for_each(Visit visit) const {
    every([&](std::string_view member) {
      visit(member);
      return true;
    });
  }

  /// As MemberTable::scan. A packed set is visited whole.
  template <class Visit>
  std::uint64_t scan(std::uint64_t cursor, std::size_t count, Visit visit) const {
    if (const SetTable* large = table()) {
      return large->members.scan(cursor, count, [&](const auto& member) { visit(member.key()); });
    }
    for_each(visit);
    return 0;
  }

  /// Returns whether it is new. The entry exists, and `member` lies outside its record.
  bool add(std::string_view member);
  /// Returns whether it was there. The caller erases a key whose set is left empty.
  bool remove(std::string_view member);
  /// Fills an empty set, in the form that suits the members.
  void adopt(std::unique_ptr<SetTable> members);

  /// Shows a random member to `visit` and removes it. The set is not empty.
  template <class Visit>
  void pop(Visit visit) {
    if (SetTable* large = table()) return visit(large->members.extract_random()->key());
    const std::size_t offset = random_offset();
    visit(Speller(*this).at(offset));
    remove_at(offset);
  }

 private:
  static constexpr std::size_t integers = 0xf0;
  static constexpr std::size_t longest_packed = 64;

  /// Spells out packed members. Each view lasts until the next.
  class Speller {
   public:
    explicit Speller(const Set& set)
        : bytes_(set.payload().data()),
          width_(set.width()),
          shared_(set.prefix().copy(text_.data(), text_.size())) {}

    std::string_view at(std::size_t offset) {
      const char* const at = bytes_ + offset;
      const auto rest =
          width_ > 0 ? packed::Text(packed::load_integer(at, width_)) : packed::text_at(at);
      return {text_.data(),
              shared_ + rest.view().copy(text_.data() + shared_, text_.size() - shared_)};
    }

   private:
    std::array<char, longest_packed> text_;
    const char* bytes_;
    std::size_t width_;
    std::size_t shared_;
  };

  struct Position {
    std::size_t offset;
    bool found;
  };

  SetTable* table() const { return entry_ ? entry_.box<SetTable>() : nullptr; }
  std::string_view payload() const { return entry_ ? entry_.payload() : std::string_view(); }
  std::size_t header() const {
    return payload().empty() ? 0 : static_cast<std::uint8_t>(payload()[0]);
  }
  void set_header(std::size_t header) { entry_.writable_payload()[0] = static_cast<char>(header); }
  /// Zero unless it holds packed integers.
  std::size_t width() const { return header() > integers ? header() - integers : 0; }
  bool has_strings() const { return !payload().empty() && width() == 0; }
  std::string_view prefix() const { return has_strings() ? packed::plain_at(&payload()[1]) : ""; }
  /// The offset of the first member.
  std::size_t first() const { return has_strings() ? 1 + size_at(1) : 1; }
  std::size_t size_at(std::size_t offset) const {
    return width() > 0 ? width() : packed::size_at(&payload()[offset]);
  }

  Position locate(std::string_view member) const;
  Position locate(std::int64_t value) const;
  std::size_t random_offset() const;
  void remove_at(std::size_t offset);
  void add_integer(std::int64_t value, std::size_t rank);
  void widen(std::size_t wider);
  void add_string(std::string_view member);
  void pack_as_strings(std::string_view shared);
  void index();

  Entry entry_;
};

}  // namespace mayfly::store
