#include "store/types/list_chunks.h"

#include <algorithm>

namespace mayfly::store {

ListChunks::ListChunks(ElementRun first) : size_(first.count) {
  chunks_.push_back({ByteBlock(first.bytes), first.count});
}

void ListChunks::insert(ListPlace place, const ListElement& element) {
  const std::size_t bytes = element.size();
  if (!fits(place, bytes)) place = find_room(place, bytes);
  Chunk& chunk = at(place.run);
  ++chunk.count;
  ++size_;
  // Spare room stays a small share of the whole list.
  const std::size_t left = run_limit - std::min(run_limit, chunk.bytes.size() + bytes);
  const std::size_t spare = std::min(left, chunks_.size() * run_limit / 32);
  element.write(chunk.bytes.open(place.offset, bytes, spare), place.tag_before);
}

bool ListChunks::fits(ListPlace place, std::size_t bytes) const {
  const Chunk& chunk = at(place.run);
  return chunk.count == 0 || chunk.bytes.size() + bytes <= run_limit;
}

ListPlace ListChunks::find_room(ListPlace place, std::size_t bytes) {
  if (place.index == 0 && place.run > 0) {
    const ElementRun before = run(place.run - 1);
    const ListPlace its_end{place.run - 1, before.count, before.bytes.size() - 1,
                            RunCursor::at_end(before.bytes).tag_before};
    if (fits(its_end, bytes)) return its_end;
  }
  if (place.index > 0 && place.index < at(place.run).count) {
    split(place);
    if (fits(place, bytes)) return place;
  }
  at(place.run).bytes.shrink_to_fit();
  const std::size_t fresh = place.index == 0 ? place.run : place.run + 1;
  chunks_.insert(position(fresh), {ByteBlock(ElementRun().bytes)});
  return {fresh};
}

void ListChunks::split(ListPlace place) {
  Chunk& chunk = at(place.run);
  Chunk rest{ByteBlock(chunk.bytes.view().substr(place.offset)), chunk.count - place.index};
  flip_link(*rest.bytes.data(), place.tag_before);
  chunk = {ByteBlock(chunk.bytes.view().substr(0, place.offset + 1)), place.index};
  chunk.bytes.data()[place.offset] = static_cast<char>(place.tag_before);
  chunks_.insert(position(place.run + 1), std::move(rest));
}

bool ListChunks::close(ListPlace place, std::size_t bytes, std::size_t count) {
  Chunk& chunk = at(place.run);
  chunk.bytes.close(place.offset, bytes);
  chunk.count -= count;
  size_ -= count;
  // A run at an end is on its way out, so it is left alone until it is empty.
  const bool inner = place.run > 0 && place.run + 1 < chunks_.size();
  return chunk.count == 0 || (inner && chunk.bytes.size() < chunk.bytes.capacity() / 2);
}

void ListChunks::tidy(std::size_t first, std::size_t last) {
  const auto begin = position(first);
  const auto end = position(last + 1);
  auto kept_end = begin;
  for (auto next = begin; next != end; ++next) {
    if (next->count == 0) continue;
    const std::string_view bytes = next->bytes.view();
    Chunk* const before = kept_end == chunks_.begin() ? nullptr : &kept_end[-1];
    if (before != nullptr && before->bytes.size() + bytes.size() <= run_limit) {
      const std::size_t last_tag = RunCursor::at_end(before->bytes.view()).tag_before;
      const std::size_t joint = before->bytes.size() - 1;
      before->bytes.open(joint + 1, bytes.size() - 1, 0);
      bytes.copy(before->bytes.data() + joint, bytes.size());
      flip_link(before->bytes.data()[joint], last_tag);
      before->count += next->count;
      continue;
    }
    next->bytes.shrink_to_fit();
    std::iter_swap(kept_end++, next);
  }
  chunks_.erase(kept_end, end);
}

bool ListChunks::dismantle(Budget& budget) {
  for (; !chunks_.empty() && !budget.spent(); budget.spend(2)) chunks_.pop_back();
  return chunks_.empty();
}

std::size_t ListChunks::footprint() const {
  std::size_t bytes = sizeof *this;
  for (const Chunk& chunk : chunks_) bytes += sizeof chunk + chunk.bytes.capacity();
  return bytes;
}

}  // namespace mayfly::store
