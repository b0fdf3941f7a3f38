#include "store/types/byte_block.h"

namespace mayfly::store {

ByteBlock::ByteBlock(std::string_view bytes, std::size_t room_before, std::size_t room_after)
    : capacity_(
          static_cast<std::uint32_t>(heap::rounded(room_before + bytes.size() + room_after))) {
  block_ = static_cast<char*>(heap::allocate(capacity_));
  // What rounding adds goes to the side that asked for room.
  begin_ = room_before == 0 ? 0 : static_cast<std::uint32_t>(capacity_ - room_after - bytes.size());
  end_ = begin_ + static_cast<std::uint32_t>(bytes.copy(data(), bytes.size()));
}

void ByteBlock::make_room(std::size_t offset, std::size_t count, std::size_t spare) {
  if (offset == 0) {
    *this = ByteBlock(view(), count + spare, 0);
    begin_ -= static_cast<std::uint32_t>(count);
    return;
  }
  if (count > room_after()) *this = ByteBlock(view(), 0, count + spare);
  std::memmove(data() + offset + count, data() + offset, size() - offset);
  end_ += static_cast<std::uint32_t>(count);
}

}  // namespace mayfly::store
