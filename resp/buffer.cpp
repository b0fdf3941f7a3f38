#include "resp/buffer.h"

#include <algorithm>
#include <new>

namespace mayfly::resp {

void Buffer::insert(std::size_t offset, std::string_view text) {
  room(text.size());
  std::memmove(front_ + offset + text.size(), front_ + offset, size() - offset);
  std::memcpy(front_ + offset, text.data(), text.size());
  commit(text.size());
}

void Buffer::grow(std::size_t count) {
  constexpr std::size_t smallest = 256;
  const std::size_t used = size();
  const auto consumed = static_cast<std::size_t>(front_ - block_);
  if (consumed > 0) std::memmove(block_, front_, used);
  // Sliding down is enough only when it freed as much as it moved, which keeps appends linear.
  if (consumed < used || capacity() < used + count) {
    const std::size_t wanted = std::max({smallest, used + count, used * 2});
    auto* block = static_cast<char*>(std::realloc(block_, wanted));
    if (block == nullptr) throw std::bad_alloc();
    block_ = block;
    limit_ = block + wanted;
  }
  front_ = block_;
  back_ = block_ + used;
}

}  // namespace mayfly::resp
