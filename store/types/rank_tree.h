#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "store/keyspace/garbage.h"

namespace mayfly::store {

class ScoredMember;

/// The order of a large sorted set: a B+ tree whose branches count what lies under each child, so
/// that going from a bound to a rank, and from a rank to an item, takes logarithmic time.
/// It owns no members, and leaves it to its user to insert each at the right rank.
class RankTree {
 public:
  /// The score is repeated here so that a search touches members only to break ties.
  struct Item {
    double score;
    ScoredMember* member;
  };

 private:
  struct Node : heap::Counted {
    std::size_t used = 0;
  };
  struct Leaf : Node {
    Leaf* previous = nullptr;
    Leaf* next = nullptr;
    std::array<Item, 30> slots;
  };
  struct Child {
    Item first;
    std::size_t size;
    Node* node;
  };
  struct Branch : Node {
    std::array<Child, 31> slots;
  };

 public:
  /// Good until the tree changes. It may step one past either end.
  class Cursor {
   public:
    const Item* operator->() const { return &leaf_->slots[slot_]; }
    void forward() {
      if (++slot_ < leaf_->used) return;
      leaf_ = leaf_->next;
      slot_ = 0;
    }
    void backward() {
      if (slot_-- > 0) return;
      leaf_ = leaf_->previous;
      if (leaf_ != nullptr) slot_ = leaf_->used - 1;
    }

   private:
    friend RankTree;
    Cursor(const Leaf* leaf, std::size_t slot) : leaf_(leaf), slot_(slot) {}

    const Leaf* leaf_;
    std::size_t slot_;
  };

  RankTree() = default;
  RankTree(const RankTree&) = delete;
  RankTree& operator=(const RankTree&) = delete;
  ~RankTree();

  std::size_t size() const { return root_.size; }
  /// Bytes in its nodes.
  std::size_t footprint() const { return footprint_; }

  /// `rank` is below the size.
  Cursor at(std::size_t rank) const;

  /// How many items `precedes` holds for. They all come before those for which it does not.
  template <class Predicate>
  std::size_t count_while(Predicate precedes) const {
    if (size() == 0) return 0;
    std::size_t rank = 0;
    const Node* node = root_.node;
    for (std::size_t height = height_; height > 0; --height) {
      const auto& slots = static_cast<const Branch*>(node)->slots;
      const Child* const last =
          std::partition_point(slots.data() + 1, slots.data() + node->used,
                               [&](const Child& child) { return precedes(child.first); }) -
          1;
      node = last->node;
      prefetch(node);
      for (const Child* child = slots.data(); child != last; ++child) rank += child->size;
    }
    const Item* const items = static_cast<const Leaf*>(node)->slots.data();
    return rank + static_cast<std::size_t>(
                      std::partition_point(items, items + node->used, precedes) - items);
  }

  void insert(std::size_t rank, Item item);
  void erase(std::size_t rank, std::size_t count);

  /// Drops items from the end as the budget allows. Returns true once it is empty.
  bool dismantle(Budget& budget);

 private:
  /// A search of a cold node then waits for memory once, not at each step.
  static void prefetch(const Node* node) {
    for (std::size_t offset = 0; offset < sizeof(Leaf); offset += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(node) + offset);
    }
  }

  /// The operations that leaves and branches share, for nodes of either kind.
  template <class Kind>
  struct Level;

  template <class Kind>
  Kind* make();
  template <class Kind>
  void drop(Kind* node);

  void insert_under(Child& top, std::size_t height, std::size_t rank, Item item);
  /// Stops at the end of a leaf, and returns how many items went.
  std::size_t erase_under(Child& top, std::size_t height, std::size_t rank, std::size_t count);

  Child root_{};
  /// The levels of branches above the leaves.
  std::size_t height_ = 0;
  std::size_t footprint_ = 0;
};

}  // namespace mayfly::store
