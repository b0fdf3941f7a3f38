#include "store/types/member_segment.h"

#include <algorithm>
#include <vector>

namespace mayfly::store {
namespace {

constexpr std::size_t least_capacity = 4;

/// The least capacity that is not too full with `size` slots in use.
std::size_t room_for(std::size_t size) { return size + size / 8 + 2; }

}  // namespace

MemberSegment::MemberSegment(std::span<const Slot> sorted)
    : size_(static_cast<std::uint32_t>(sorted.size())) {
  for (std::size_t wanted = std::max(least_capacity, room_for(size_));; wanted = capacity_ + 1) {
    const std::size_t bytes = heap::rounded(wanted * sizeof(Slot));
    slots_ = static_cast<Slot*>(heap::allocate(bytes));
    capacity_ = static_cast<std::uint32_t>(bytes / sizeof(Slot));
    if (lay_out(sorted)) return;
    heap::release(slots_, bytes);
  }
}

void MemberSegment::insert(Slot* at, Slot slot) {
  for (; slot != gap; ++at) std::swap(slot, *at);
  if (room_for(++size_) > capacity_ || slots().back() != gap) refit();
}

void MemberSegment::erase(Slot* at) {
  for (; at[1] != gap && slots_ + home_of(tag_of(at[1])) <= at; ++at) at[0] = at[1];
  *at = gap;
  if (2 * room_for(--size_) + least_capacity < capacity_) refit();
}

/// Fails if the slots spill into the last place.
bool MemberSegment::lay_out(std::span<const Slot> sorted) {
  std::fill_n(slots_, capacity_, gap);
  std::size_t place = 0;
  for (const Slot slot : sorted) {
    place = std::max(place, home_of(tag_of(slot)));
    if (place + 1 == capacity_) return false;
    slots_[place++] = slot;
  }
  return true;
}

void MemberSegment::refit() {
  std::vector<Slot> sorted(size_ + 1);
  std::size_t count = 0;
  // Gaps come at random, so a branch on them would cost more than the copying.
  for (const Slot slot : slots()) {
    sorted[count] = slot;
    count += slot != gap ? 1 : 0;
  }
  *this = MemberSegment(std::span(sorted).first(count));
}

}  // namespace mayfly::store
