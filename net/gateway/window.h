#pragma once

#include <cstddef>
#include <utility>

namespace mayfly::net {

/// Bounds the bytes on their way to another thread through CAF's unbounded mailboxes. The sender
/// puts a mark behind about every megabyte, and the other side returns it once it has got that far.
class Window {
 public:
  /// What a message costs in memory besides its content.
  static constexpr std::size_t message_overhead = 256;

  bool full() const { return unconfirmed_ > capacity; }

  /// Counts a message. Returns the mark to send after it, or zero if none is due.
  std::size_t spend(std::size_t bytes) {
    unconfirmed_ += bytes + message_overhead;
    unmarked_ += bytes + message_overhead;
    return unmarked_ < mark_spacing ? 0 : std::exchange(unmarked_, 0);
  }
  void confirm(std::size_t mark) { unconfirmed_ -= mark; }

 private:
  static constexpr std::size_t mark_spacing = std::size_t{1} << 20;
  static constexpr std::size_t capacity = 4 * mark_spacing;

  std::size_t unconfirmed_ = 0;
  std::size_t unmarked_ = 0;
};

}  // namespace mayfly::net
