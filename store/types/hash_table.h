#pragma once

#include <absl/container/btree_set.h>

#include <optional>

#include "store/keyspace/boxed.h"
#include "store/types/member_table.h"
#include "store/types/packed.h"

namespace mayfly::store {

/// The indexed form of a hash, and the only one whose fields can have deadlines.
class HashTable final : public Boxed {
 public:
  /// One allocation: this header, the packed name and value, then the deadline if there is one.
  class Field {
   public:
    static Field* make(std::string_view name, const packed::Item& value, Instant deadline);
    void release() { heap::release(this, bytes()); }
    /// Fails if that would need another size of allocation.
    bool rewrite(const packed::Item& value, Instant deadline);

    std::string_view key() const { return packed::plain_at(name_at()); }
    packed::Text value() const { return packed::text_at(value_at()); }
    Instant deadline() const {
      Instant deadline = never;
      if (timed_) std::memcpy(&deadline, value_end(), sizeof deadline);
      return deadline;
    }
    std::size_t bytes() const {
      return static_cast<std::size_t>(value_end() - name_at()) + overhead(timed_);
    }

   private:
    static std::size_t overhead(bool timed) { return sizeof(Field) + (timed ? sizeof never : 0); }
    const char* name_at() const { return reinterpret_cast<const char*>(this) + sizeof(Field); }
    const char* value_at() const { return name_at() + packed::size_at(name_at()); }
    const char* value_end() const { return value_at() + packed::size_at(value_at()); }
    void write(const packed::Item& value, Instant deadline);

    bool timed_;
  };

  const MemberTable<Field>& fields() const { return fields_; }

  /// As Hash::set. `value` may be the field's own.
  bool set(std::string_view name, std::string_view value, std::optional<Instant> deadline);
  bool remove(std::string_view name);

  /// Whether any field is not yet due.
  bool outlives(Instant now) const;
  /// Stops counting at `most`.
  std::size_t count_due(Instant now, std::size_t most = SIZE_MAX) const;

  std::unique_ptr<Boxed> clone() const override;
  std::size_t footprint() const override;
  std::string_view encoding() const override { return "hashtable"; }
  Instant next_due() const override { return earliest_.first; }
  bool expire_fields(Instant now, Budget& budget, const FieldVisitor& visit) override;
  bool dismantle(Budget& budget) override;

 private:
  using Timed = std::pair<Instant, const Field*>;

  /// Up to this many fields are searched for the earliest, since a tree would double their cost.
  static constexpr std::size_t most_searched = 64;

  bool ordered() const { return fields_.size() > most_searched || !timed_.empty(); }
  void track(const Timed& timed);
  void track_all();
  void untrack(const Timed& timed);

  MemberTable<Field> fields_;
  /// Every field that has a deadline, if `ordered`.
  absl::btree_set<Timed, std::less<>, heap::Allocator<Timed>> timed_;
  Timed earliest_{never, nullptr};
};

}  // namespace mayfly::store
