#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "store/heap.h"

namespace mayfly::store {

/// A piece of a MemberTable: pointers, each with a 16-bit tag, in one array with gaps.
///
/// They are sorted by tag, and each lies at or soon after the place that is proportional to its
/// tag. So a search ends early, the array can have any length and stay about five sixths full, and
/// resizing it reads no node.
class MemberSegment {
 public:
  /// The tag above a 48-bit address.
  using Slot = std::uint64_t;
  using Tag = std::uint16_t;
  static constexpr int tag_bits = 16;
  /// Sorts after every slot, and always ends the array.
  static constexpr Slot gap = ~Slot{0};

  static Slot slot_of(Tag tag, const void* node) {
    return Slot{tag} << address_bits | reinterpret_cast<std::uintptr_t>(node);
  }
  static Tag tag_of(Slot slot) { return static_cast<Tag>(slot >> address_bits); }
  static void* node_of(Slot slot) {
    return reinterpret_cast<void*>(slot << tag_bits >> tag_bits);  // NOLINT(*-no-int-to-ptr)
  }

  /// `sorted` is in the order of tags and has no gaps.
  explicit MemberSegment(std::span<const Slot> sorted = {});
  MemberSegment(MemberSegment&& other) noexcept { *this = std::move(other); }
  MemberSegment& operator=(MemberSegment&& other) noexcept {
    std::swap(slots_, other.slots_);
    std::swap(capacity_, other.capacity_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~MemberSegment() {
    if (slots_ != nullptr) heap::release(slots_, capacity_ * sizeof(Slot));
  }

  std::size_t size() const { return size_; }
  std::span<Slot> slots() const { return {slots_, capacity_}; }

  /// Where the slots with this tag begin, or would.
  Slot* seek(Tag tag) const {
    Slot* at = slots_ + home_of(tag);
    while (*at < slot_of(tag, nullptr)) ++at;
    return at;
  }

  /// `at` is from `seek`, or further on among the same tag.
  void insert(Slot* at, Slot slot);
  void erase(Slot* at);

 private:
  static constexpr int address_bits = 64 - tag_bits;

  /// The last few slots are nobody's home, and take what spills over.
  std::size_t homes() const { return capacity_ - capacity_ / 64 - 2; }
  std::size_t home_of(Tag tag) const { return tag * homes() >> tag_bits; }
  bool lay_out(std::span<const Slot> sorted);
  void refit();

  Slot* slots_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace mayfly::store
