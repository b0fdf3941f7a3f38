#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

namespace mayfly::resp {

/// A queue of bytes: appended at the back without being zeroed first, consumed at the front.
/// Views into it stay valid until the next call that adds bytes or room.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(block_); }

  std::size_t size() const { return static_cast<std::size_t>(back_ - front_); }
  bool empty() const { return back_ == front_; }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - block_); }
  std::string_view view() const { return {front_, size()}; }
  std::span<char> bytes() { return {front_, size()}; }

  /// At least `count` writable bytes after the content; `commit` the ones that were written.
  std::span<char> room(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - back_) < count) grow(count);
    return {back_, limit_};
  }
  void commit(std::size_t count) { back_ += count; }

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(room(text.size()).data(), text.data(), text.size());
    commit(text.size());
  }
  void insert(std::size_t offset, std::string_view text);

  void consume(std::size_t count) {
    front_ += count;
    if (empty()) clear();
  }
  void truncate(std::size_t count) { back_ = front_ + count; }
  void clear() { front_ = back_ = block_; }

  /// Clears, and gives the memory back if there is more of it than `keep`.
  void reset(std::size_t keep) {
    if (capacity() > keep) *this = Buffer();
    clear();
  }

  void swap(Buffer& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(front_, other.front_);
    std::swap(back_, other.back_);
    std::swap(limit_, other.limit_);
  }

 private:
  void grow(std::size_t count);

  char* block_ = nullptr;
  char* front_ = nullptr;
  char* back_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace mayfly::resp
