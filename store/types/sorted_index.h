#pragma once

#include <memory>
#include <string_view>

#include "store/keyspace/boxed.h"
#include "store/types/member_table.h"
#include "store/types/packed.h"
#include "store/types/rank_tree.h"

namespace mayfly::store {

/// A member of a sorted set. The name lasts until the set changes.
struct Scored {
  std::string_view name;
  double score;

  /// The order of a sorted set.
  bool operator<(const Scored& other) const {
    return score < other.score || (score == other.score && name < other.name);
  }
};

/// One allocation: the score, then the name as a plain packed string.
class ScoredMember {
 public:
  static ScoredMember* make(const Scored& member);
  void release() { heap::release(this, bytes()); }

  std::string_view key() const { return packed::plain_at(name()); }
  std::size_t bytes() const { return sizeof *this + packed::size_at(name()); }

  double score;

 private:
  const char* name() const { return reinterpret_cast<const char*>(this + 1); }
};

/// The indexed form of a sorted set: its members by name, and in order.
class SortedIndex final : public Boxed {
 public:
  const MemberTable<ScoredMember>& by_name() const { return by_name_; }
  const RankTree& order() const { return order_; }

  /// How many members come before this one, which need not be in the set.
  std::size_t rank_of(const Scored& member) const;

  /// The name is new.
  void insert(const Scored& member) { insert_at(rank_of(member), member); }
  /// The name is new, and the member comes after all others.
  void append(const Scored& member) { insert_at(order_.size(), member); }
  void rescore(ScoredMember& member, double score);
  /// Returns whether it was there.
  bool erase(std::string_view name);
  void erase(std::size_t first, std::size_t count);
  /// A copy without those ranks, in which a scan of this one can go on.
  std::unique_ptr<SortedIndex> without(std::size_t first, std::size_t count) const;

  /// Calls `visit(Scored)` on `count` members from `rank` on, until it returns false.
  /// `step` is the cursor's way of moving.
  template <auto step, class Visit>
  void walk(std::size_t rank, std::size_t count, Visit&& visit) const {
    // Members lie all over memory, so a second cursor runs ahead and asks for them.
    constexpr std::size_t lead = 12;
    RankTree::Cursor cursor = order_.at(rank);
    RankTree::Cursor scout = cursor;
    for (std::size_t visited = 0, scouted = 0; visited < count; ++visited, (cursor.*step)()) {
      for (; scouted < std::min(count, visited + lead); ++scouted, (scout.*step)()) {
        __builtin_prefetch(scout->member);
      }
      if (!visit(Scored{cursor->member->key(), cursor->score})) return;
    }
  }

  std::unique_ptr<Boxed> clone() const override;
  std::size_t footprint() const override;
  /// Valkey's name for its large form, which clients look for.
  std::string_view encoding() const override { return "skiplist"; }
  bool dismantle(Budget& budget) override {
    return by_name_.dismantle(budget) && order_.dismantle(budget);
  }

 private:
  void insert_at(std::size_t rank, const Scored& member);

  MemberTable<ScoredMember> by_name_;
  RankTree order_;
};

}  // namespace mayfly::store
