#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "store/heap.h"

namespace mayfly::store {

/// Counted bytes with spare room on either side, so that both ends change without moving the rest.
class ByteBlock {
 public:
  ByteBlock() = default;
  explicit ByteBlock(std::string_view bytes, std::size_t room_before = 0,
                     std::size_t room_after = 0);
  ByteBlock(const ByteBlock& other) : ByteBlock(other.view()) {}
  ByteBlock(ByteBlock&& other) noexcept { swap(other); }
  ByteBlock& operator=(ByteBlock other) noexcept {
    swap(other);
    return *this;
  }
  ~ByteBlock() {
    if (block_ != nullptr) heap::release(block_, capacity_);
  }

  char* data() { return block_ + begin_; }
  std::string_view view() const { return {block_ + begin_, size()}; }
  std::size_t size() const { return end_ - begin_; }
  std::size_t capacity() const { return capacity_; }
  std::size_t room_before() const { return begin_; }
  std::size_t room_after() const { return capacity_ - end_; }

  /// Adds `count` unwritten bytes at `offset` and returns them. If that takes a new allocation,
  /// it gets `spare` more bytes at the end that is growing.
  char* open(std::size_t offset, std::size_t count, std::size_t spare) {
    if (offset == size() && count <= room_after()) {
      end_ += static_cast<std::uint32_t>(count);
    } else if (offset == 0 && count <= room_before()) {
      begin_ -= static_cast<std::uint32_t>(count);
    } else {
      make_room(offset, count, spare);
    }
    return data() + offset;
  }

  /// Removes `count` bytes at `offset`.
  void close(std::size_t offset, std::size_t count) {
    if (offset == 0) {
      begin_ += static_cast<std::uint32_t>(count);
      return;
    }
    const std::size_t after = size() - offset - count;
    if (after > 0) std::memmove(data() + offset, data() + offset + count, after);
    end_ -= static_cast<std::uint32_t>(count);
  }

  void shrink_to_fit() {
    if (heap::rounded(size()) < capacity_) *this = ByteBlock(view());
  }

 private:
  void make_room(std::size_t offset, std::size_t count, std::size_t spare);
  void swap(ByteBlock& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(capacity_, other.capacity_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
  }

  char* block_ = nullptr;
  std::uint32_t capacity_ = 0;
  std::uint32_t begin_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace mayfly::store
