#include "store/types/rank_tree.h"

#include <type_traits>

namespace mayfly::store {
namespace {

template <class Kind, class Slot>
void insert_slot(Kind& node, std::size_t index, const Slot& slot) {
  Slot* const slots = node.slots.data();
  std::copy_backward(slots + index, slots + node.used, slots + node.used + 1);
  slots[index] = slot;
  ++node.used;
}

template <class Kind>
void erase_slots(Kind& node, std::size_t index, std::size_t count) {
  auto* const slots = node.slots.data();
  std::copy(slots + index + count, slots + node.used, slots + index);
  node.used -= count;
}

/// Moves slots across the border of two neighbours, until the left one has `wanted`.
template <class Kind>
void move_border(Kind& left, Kind& right, std::size_t wanted) {
  auto* const from_left = left.slots.data();
  auto* const from_right = right.slots.data();
  if (wanted > left.used) {
    std::copy_n(from_right, wanted - left.used, from_left + left.used);
    erase_slots(right, 0, wanted - left.used);
  } else {
    const std::size_t moved = left.used - wanted;
    std::copy_backward(from_right, from_right + right.used, from_right + right.used + moved);
    std::copy_n(from_left + wanted, moved, from_right);
    right.used += moved;
  }
  left.used = wanted;
}

/// The child that holds `rank`, which becomes a rank within it. A rank at the end is the last's.
template <class Branch>
std::size_t child_holding(const Branch& branch, std::size_t& rank) {
  std::size_t index = 0;
  while (index + 1 < branch.used && rank >= branch.slots[index].size) {
    rank -= branch.slots[index++].size;
  }
  return index;
}

}  // namespace

template <class Kind>
Kind* RankTree::make() {
  footprint_ += heap::rounded(sizeof(Kind));
  return new Kind;
}

template <class Kind>
void RankTree::drop(Kind* node) {
  footprint_ -= heap::rounded(sizeof(Kind));
  delete node;
}

template <class Kind>
struct RankTree::Level {
  static constexpr bool of_leaves = std::is_same_v<Kind, Leaf>;
  static constexpr std::size_t capacity = std::tuple_size_v<decltype(Kind::slots)>;

  static Kind& node_of(const Child& child) { return *static_cast<Kind*>(child.node); }
  static bool is_full(const Child& child) { return child.node->used == capacity; }

  static void recount(Child& child) {
    const Kind& node = node_of(child);
    if constexpr (of_leaves) {
      child.first = node.slots[0];
      child.size = node.used;
    } else {
      child.first = node.slots[0].first;
      child.size = 0;
      for (std::size_t i = 0; i < node.used; ++i) child.size += node.slots[i].size;
    }
  }

  /// Shares the slots of a child and the next one equally.
  static void even_out(Branch& parent, std::size_t index) {
    Kind& left = node_of(parent.slots[index]);
    Kind& right = node_of(parent.slots[index + 1]);
    move_border(left, right, (left.used + right.used) / 2);
    recount(parent.slots[index]);
    recount(parent.slots[index + 1]);
  }

  /// Makes room in a full child. Spilling into a neighbour before splitting keeps nodes about
  /// nine tenths full, where rising scores would otherwise leave them half empty.
  static void relieve(RankTree& tree, Branch& parent, std::size_t index) {
    const auto has_room = [&](std::size_t i) { return parent.slots[i].node->used + 4 <= capacity; };
    if (index > 0 && has_room(index - 1)) return even_out(parent, index - 1);
    if (index + 1 == parent.used || !has_room(index + 1)) {
      Kind* const added = tree.make<Kind>();
      if constexpr (of_leaves) {
        added->previous = &node_of(parent.slots[index]);
        added->next = std::exchange(added->previous->next, added);
        if (added->next != nullptr) added->next->previous = added;
      }
      insert_slot(parent, index + 1, Child{{}, 0, added});
    }
    even_out(parent, index);
  }

  /// Joins a child that is under a third full with a neighbour, or fills it from one.
  static void replenish(RankTree& tree, Branch& parent, std::size_t index) {
    if (parent.slots[index].node->used >= capacity / 3) return;
    if (index > 0) --index;
    Kind& left = node_of(parent.slots[index]);
    Kind& right = node_of(parent.slots[index + 1]);
    if (left.used + right.used >= capacity) return even_out(parent, index);
    move_border(left, right, left.used + right.used);
    if constexpr (of_leaves) {
      left.next = right.next;
      if (left.next != nullptr) left.next->previous = &left;
    }
    tree.drop(&right);
    erase_slots(parent, index + 1, 1);
    recount(parent.slots[index]);
  }
};

RankTree::~RankTree() { erase(0, size()); }

RankTree::Cursor RankTree::at(std::size_t rank) const {
  const Node* node = root_.node;
  for (std::size_t height = height_; height > 0; --height) {
    const auto& branch = *static_cast<const Branch*>(node);
    node = branch.slots[child_holding(branch, rank)].node;
  }
  return {static_cast<const Leaf*>(node), rank};
}

void RankTree::insert(std::size_t rank, Item item) {
  if (size() == 0) root_.node = make<Leaf>();
  if (height_ == 0 ? Level<Leaf>::is_full(root_) : Level<Branch>::is_full(root_)) {
    auto* const top = make<Branch>();
    insert_slot(*top, 0, root_);
    root_.node = top;
    ++height_;
  }
  insert_under(root_, height_, rank, item);
}

/// Room is made on the way down, so `top` is never full.
void RankTree::insert_under(Child& top, std::size_t height, std::size_t rank, Item item) {
  ++top.size;
  if (rank == 0) top.first = item;
  if (height == 0) return insert_slot(Level<Leaf>::node_of(top), rank, item);

  Branch& branch = Level<Branch>::node_of(top);
  std::size_t within = rank;
  std::size_t index = child_holding(branch, within);
  const Child& child = branch.slots[index];
  if (height == 1 ? Level<Leaf>::is_full(child) : Level<Branch>::is_full(child)) {
    (height == 1 ? Level<Leaf>::relieve : Level<Branch>::relieve)(*this, branch, index);
    within = rank;
    index = child_holding(branch, within);
  }
  insert_under(branch.slots[index], height - 1, within, item);
}

void RankTree::erase(std::size_t rank, std::size_t count) {
  while (count > 0) {
    count -= erase_under(root_, height_, rank, count);
    if (height_ > 0 && root_.node->used == 1) {
      Branch& top = Level<Branch>::node_of(root_);
      root_ = top.slots[0];
      --height_;
      drop(&top);
    }
    if (size() == 0) drop(&Level<Leaf>::node_of(root_));
  }
}

std::size_t RankTree::erase_under(Child& top, std::size_t height, std::size_t rank,
                                  std::size_t count) {
  if (height == 0) {
    count = std::min(count, top.size - rank);
    erase_slots(Level<Leaf>::node_of(top), rank, count);
    Level<Leaf>::recount(top);
    return count;
  }
  Branch& branch = Level<Branch>::node_of(top);
  const std::size_t index = child_holding(branch, rank);
  count = erase_under(branch.slots[index], height - 1, rank, count);
  height == 1 ? Level<Leaf>::replenish(*this, branch, index)
              : Level<Branch>::replenish(*this, branch, index);
  top.first = branch.slots[0].first;
  top.size -= count;
  return count;
}

bool RankTree::dismantle(Budget& budget) {
  for (; size() > 0 && !budget.spent(); budget.spend(2)) {
    const std::size_t count = std::min(size(), Level<Leaf>::capacity);
    erase(size() - count, count);
  }
  return size() == 0;
}

}  // namespace mayfly::store
