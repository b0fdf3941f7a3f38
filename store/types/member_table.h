#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <string_view>
#include <vector>

#include "store/hashing.h"
#include "store/keyspace/garbage.h"
#include "store/types/member_segment.h"

namespace mayfly::store {

/// The members of a large collection, by name, for about 10 bytes each beside the nodes.
///
/// It owns the nodes and never moves them. A Node has `std::string_view key() const`, and
/// `void release()`, which frees it.
///
/// The range of hashes is cut into segments of some hundreds of members. As the table grows they
/// are halved one at a time and in turn (linear hashing), so no step is long. With n segments, they
/// are the leaves n to 2n-1 of a binary tree whose root is 1 and whose paths are a hash's top bits.
/// The bits below the path are the tag, so the whole table is in the order of hashes.
template <class Node>
class MemberTable {
 public:
  struct Release {
    void operator()(Node* node) const { node->release(); }
  };
  using Owned = std::unique_ptr<Node, Release>;

  MemberTable() : segments_(1) {}
  MemberTable(const MemberTable&) = delete;
  MemberTable& operator=(const MemberTable&) = delete;
  ~MemberTable() {
    Budget all(SIZE_MAX);
    dismantle(all);
  }

  std::size_t size() const { return size_; }

  /// Makes the cursors of `other` hold for this table, which is empty.
  void take_order_of(const MemberTable& other) { salt_ = other.salt_; }

  /// Null if there is none.
  Node* find(std::string_view key) const { return locate(key).node; }

  /// Finds `key`, or else adds the `Node*` that `make()` returns. Says whether it added.
  template <class Make>
  std::pair<Node*, bool> emplace(std::string_view key, Make make) {
    const Place place = locate(key);
    if (place.node != nullptr) return {place.node, false};
    Node* const node = make();
    segments_[place.segment].insert(place.slot, Segment::slot_of(place.tag, node));
    note_width(segments_[place.segment]);
    if (++size_ > segments_.size() * most_on_average) split();
    return {node, true};
  }

  /// Puts `node` in the place of the one with the same key, and returns that.
  Owned replace(Node* node) {
    const Place place = locate(node->key());
    *place.slot = Segment::slot_of(place.tag, node);
    return Owned(place.node);
  }

  /// Removes a member. Null if there is none.
  Owned extract(std::string_view key) { return extract(locate(key)); }

  /// Each member is equally likely. The table is not empty.
  Node* random() const { return pick().node; }
  Owned extract_random() { return extract(pick()); }

  /// Calls `visit(Node&)` until it returns false, and returns whether it never did.
  template <class Visit>
  bool every(Visit visit) const {
    return std::ranges::all_of(segments_,
                               [&](const Segment& segment) { return every_in(segment, visit); });
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Segment& segment : segments_) for_each_in(segment, visit);
  }

  /// Calls `visit(Node&)` for about `count` members, and returns the next cursor, or 0 at the end.
  /// A cursor is the top of a hash, so it holds however the table changes.
  template <class Visit>
  std::uint64_t scan(std::uint64_t cursor, std::size_t count, Visit visit) const {
    std::uint64_t hash = cursor << cursor_shift;
    do {
      const std::size_t leaf = leaf_of(hash);
      const Segment& segment = segments_[index_of(leaf)];
      const Slot* const end = &segment.slots().back();
      int last_tag = -1;
      for (const Slot* at = segment.seek(tag_of(hash, leaf)); at != end; ++at) {
        if (*at == Segment::gap) continue;
        if (end - at > 8) __builtin_prefetch(Segment::node_of(at[8]));
        const Tag tag = Segment::tag_of(*at);
        if (count == 0 && tag != last_tag) return first_hash(leaf, tag) >> cursor_shift;
        visit(*node_of(*at));
        last_tag = tag;
        if (count > 0) --count;
      }
      hash = first_hash(leaf + 1, 0, depth_of(leaf));
    } while (hash != 0);
    return 0;
  }

  /// Fills an empty table with the `Node*` that `copy(Node&)` returns for each of `other`'s.
  template <class Copy>
  void copy_from(const MemberTable& other, Copy copy) {
    segments_.clear();
    std::vector<Slot> copies;
    for (const Segment& segment : other.segments_) {
      copies.clear();
      for (const Slot slot : segment.slots()) {
        if (slot == Segment::gap) continue;
        copies.push_back(Segment::slot_of(Segment::tag_of(slot), copy(*node_of(slot))));
      }
      note_width(segments_.emplace_back(copies));
    }
    size_ = other.size_;
    take_order_of(other);
  }

  /// As Garbage::dismantle. After the first call the table is good for nothing else.
  bool dismantle(Budget& budget) {
    for (; !segments_.empty() && !budget.spent(); segments_.pop_back()) {
      for_each_in(segments_.back(), [](Node& node) { node.release(); });
      budget.spend(segments_.back().size());
    }
    return segments_.empty();
  }

  /// Bytes in use, estimated from the first few nodes, whose sizes `bytes_of(Node&)` gives.
  template <class Measure>
  std::size_t footprint(Measure bytes_of) const {
    constexpr std::size_t sample = 64;
    std::size_t seen = 0;
    std::size_t bytes = 0;
    every([&](Node& node) {
      bytes += heap::rounded(bytes_of(node));
      return ++seen < sample;
    });
    bytes = seen == 0 ? 0 : bytes * size_ / seen;
    for (const Segment& segment : segments_) bytes += sizeof segment + segment.slots().size_bytes();
    return bytes;
  }

 private:
  using Segment = MemberSegment;
  using Slot = Segment::Slot;
  using Tag = Segment::Tag;

  static constexpr std::size_t most_on_average = 512;
  static constexpr std::size_t least_on_average = 192;
  /// Keeps cursors exact in clients that hold them as doubles.
  static constexpr int cursor_shift = 16;

  struct Place {
    Node* node;
    std::size_t segment;
    Slot* slot;
    Tag tag;
  };

  static Node* node_of(Slot slot) { return static_cast<Node*>(Segment::node_of(slot)); }
  static int depth_of(std::size_t leaf) { return 63 - std::countl_zero(leaf); }
  /// A left child takes over its parent's index, and a right child the next free one.
  static std::size_t index_of(std::size_t leaf) { return leaf >> (std::countr_zero(leaf) + 1); }
  static Tag tag_of(std::uint64_t hash, std::size_t leaf) {
    return static_cast<Tag>(hash >> (64 - Segment::tag_bits - depth_of(leaf)));
  }
  static std::uint64_t first_hash(std::size_t path, Tag tag, int depth) {
    return (path << Segment::tag_bits | tag) << (64 - Segment::tag_bits - depth);
  }
  static std::uint64_t first_hash(std::size_t leaf, Tag tag) {
    return first_hash(leaf, tag, depth_of(leaf));
  }

  std::uint64_t salted_hash(std::string_view key) const { return hash_of(key) * salt_; }

  std::size_t leaf_of(std::uint64_t hash) const {
    const int depth = depth_of(segments_.size()) + 1;
    const std::size_t deeper = std::size_t{1} << depth | hash >> (64 - depth);
    return deeper < 2 * segments_.size() ? deeper : deeper / 2;
  }

  Place locate(std::string_view key) const {
    const std::uint64_t hash = salted_hash(key);
    const std::size_t leaf = leaf_of(hash);
    const Tag tag = tag_of(hash, leaf);
    Slot* at = segments_[index_of(leaf)].seek(tag);
    for (; Segment::tag_of(*at) == tag && *at != Segment::gap; ++at) {
      if (node_of(*at)->key() == key) return {node_of(*at), index_of(leaf), at, tag};
    }
    return {nullptr, index_of(leaf), at, tag};
  }

  /// Throws darts at a rectangle that covers every segment.
  Place pick() const {
    for (;;) {
      const std::size_t dart = random_below(segments_.size() * widest_);
      const std::span<Slot> slots = segments_[dart / widest_].slots();
      const std::size_t at = dart % widest_;
      if (at < slots.size() && slots[at] != Segment::gap) {
        return {node_of(slots[at]), dart / widest_, &slots[at], Segment::tag_of(slots[at])};
      }
    }
  }

  Owned extract(const Place& place) {
    if (place.node == nullptr) return nullptr;
    __builtin_prefetch(place.node);
    segments_[place.segment].erase(place.slot);
    --size_;
    if (segments_.size() == 1) {
      widest_ = segments_[0].slots().size();
    } else if (size_ < segments_.size() * least_on_average) {
      merge();
    }
    return Owned(place.node);
  }

  template <class Visit>
  static bool every_in(const Segment& segment, Visit&& visit) {
    constexpr std::size_t ahead = 16;
    const std::span<const Slot> slots = segment.slots();
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Slot coming = slots[std::min(i + ahead, slots.size() - 1)];
      const auto* const start = static_cast<const char*>(Segment::node_of(coming));
      if (coming != Segment::gap) __builtin_prefetch(start), __builtin_prefetch(start + 31);
      if (slots[i] != Segment::gap && !visit(*node_of(slots[i]))) return false;
    }
    return true;
  }
  template <class Visit>
  static void for_each_in(const Segment& segment, Visit&& visit) {
    every_in(segment, [&](Node& node) {
      visit(node);
      return true;
    });
  }

  void split() {
    const std::size_t parent = segments_.size();
    std::vector<Slot> halves[2];
    for (auto& half : halves) half.reserve(segments_[index_of(parent)].size());
    for_each_in(segments_[index_of(parent)], [&](Node& node) {
      const std::uint64_t hash = salted_hash(node.key());
      auto& half = halves[tag_of(hash, parent) >> (Segment::tag_bits - 1)];
      half.push_back(Segment::slot_of(tag_of(hash, 2 * parent), &node));
      // Only those that shared a tag can be out of order.
      for (std::size_t i = half.size() - 1; i > 0 && half[i] < half[i - 1]; --i) {
        std::swap(half[i], half[i - 1]);
      }
    });
    note_width(segments_.emplace_back(halves[1]));
    note_width(segments_[index_of(parent)] = Segment(halves[0]));
  }

  void merge() {
    const std::size_t parent = segments_.size() - 1;
    std::vector<Slot> whole;
    for (const std::size_t side : {0U, 1U}) {
      for (const Slot slot : segments_[index_of(2 * parent + side)].slots()) {
        const auto tag = static_cast<Tag>((side << Segment::tag_bits | Segment::tag_of(slot)) / 2);
        if (slot != Segment::gap) whole.push_back(Segment::slot_of(tag, node_of(slot)));
      }
    }
    note_width(segments_[index_of(parent)] = Segment(whole));
    segments_.pop_back();
  }

  void note_width(const Segment& segment) { widest_ = std::max(widest_, segment.slots().size()); }

  heap::Vector<Segment> segments_;
  std::size_t size_ = 0;
  /// No segment has more slots.
  std::size_t widest_ = 0;
  /// Gives each table its own order. Members that came in another's would crowd one segment.
  std::uint64_t salt_ = random_bits() | 1U;
};

}  // namespace mayfly::store
