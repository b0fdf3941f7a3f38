#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <utility>
#include <vector>

/// Memory that holds users' data. All of it passes through here, so that it can be counted.
namespace mayfly::store::heap {

/// What the allocator really hands out for `size`: steps of 16 bytes, then four to a doubling.
/// Growing within it is free, and growing across it is geometric.
constexpr std::size_t rounded(std::size_t size) {
  if (size <= 8) return 8;
  const std::size_t step = size <= 128 ? 16 : std::bit_floor(size - 1) / 4;
  return (size + step - 1) & ~(step - 1);
}

/// Bytes taken less bytes given back by this thread, since the balance was last collected.
inline thread_local constinit std::int64_t balance = 0;
/// The same for bytes that tables are about to take, for which the memory limit keeps room.
inline thread_local constinit std::int64_t foreseen = 0;
/// The same for free space in the pages of record pools, which the allocator takes to be in use.
inline thread_local constinit std::int64_t spare = 0;

inline void* allocate(std::size_t size) {
  balance += static_cast<std::int64_t>(rounded(size));
  return ::operator new(rounded(size));
}

/// `size` is any size that rounds as the allocated one did.
inline void release(void* block, std::size_t size) noexcept {
  balance -= static_cast<std::int64_t>(rounded(size));
  ::operator delete(block);
}

/// A base for objects made with `new`.
struct Counted {
  // NOLINTNEXTLINE(misc-new-delete-overloads)
  static void* operator new(std::size_t size) { return allocate(size); }
  static void operator delete(void* block, std::size_t size) noexcept { release(block, size); }
  // NOLINTNEXTLINE(misc-new-delete-overloads)
  static void* operator new(std::size_t size, std::align_val_t alignment) {
    balance += static_cast<std::int64_t>(rounded(size));
    return ::operator new(size, alignment);
  }
  static void operator delete(void* block, std::size_t size, std::align_val_t alignment) noexcept {
    balance -= static_cast<std::int64_t>(rounded(size));
    ::operator delete(block, alignment);
  }
};

template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  Allocator(const Allocator<Other>&) noexcept {}

  // NOLINTBEGIN(bugprone-sizeof-expression)
  T* allocate(std::size_t count) { return static_cast<T*>(heap::allocate(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { release(block, count * sizeof(T)); }
  // NOLINTEND(bugprone-sizeof-expression)
  friend bool operator==(const Allocator&, const Allocator&) { return true; }
};

template <class T>
using Vector = std::vector<T, Allocator<T>>;
using String = std::basic_string<char, std::char_traits<char>, Allocator<char>>;

}  // namespace mayfly::store::heap
