#include "store/types/stream_entries.h"

namespace mayfly::store {
namespace {

struct TrimmedBlocks final : Garbage {
  bool dismantle(Budget& budget) override {
    for (; !blocks.empty() && !budget.spent(); budget.spend(2)) blocks.pop_back();
    return blocks.empty();
  }

  heap::Vector<std::unique_ptr<StreamBlock>> blocks;
};

}  // namespace

StreamEntries::StreamEntries(const StreamEntries& other) : size_(other.size_) {
  for (const auto& [id, block] : other.blocks_) {
    blocks_.emplace_hint(blocks_.end(), id, std::make_unique<StreamBlock>(*block));
  }
}

void StreamEntries::append(StreamId id, Args fields) {
  StreamBlock* const last = blocks_.empty() ? nullptr : blocks_.rbegin()->second.get();
  if (last == nullptr || !last->append(id, fields)) {
    auto block = std::make_unique<StreamBlock>(id, fields, last == nullptr ? 0 : last->bytes());
    block->append(id, fields);
    blocks_.emplace_hint(blocks_.end(), id, std::move(block));
  }
  ++size_;
}

bool StreamEntries::erase(StreamId id) {
  const auto block = block_for(id);
  for (std::size_t end = 0; block != blocks_.end() && end < block->second->bytes();) {
    const std::size_t begin = end;
    if (block->second->read(end).id != id) continue;
    cut(block, begin, end, 1);
    return true;
  }
  return false;
}

std::size_t StreamEntries::trim(std::size_t most, std::optional<StreamId> kept,
                                Graveyard* graveyard) {
  constexpr std::size_t freed_at_once = 1024;
  std::unique_ptr<TrimmedBlocks> trimmed;
  std::size_t removed = 0;
  for (bool whole = true; whole && !blocks_.empty();) {
    const StreamBlock& block = *blocks_.begin()->second;
    const auto next = std::next(blocks_.begin());
    // A block that goes as a whole need not be read.
    const bool all_below = !kept || (next != blocks_.end() && next->first <= *kept);
    std::size_t count = all_below && block.count() <= most - removed ? block.count() : 0;
    std::size_t end = 0;
    for (std::size_t offset = 0; count < std::min(block.count(), most - removed); ++count) {
      const StreamId id = block.read(offset).id;
      if (kept && id >= *kept) break;
      end = offset;
    }
    whole = count == block.count();
    if (whole && graveyard != nullptr && removed > freed_at_once) {
      if (trimmed == nullptr) trimmed = std::make_unique<TrimmedBlocks>();
      trimmed->blocks.push_back(std::move(blocks_.extract(blocks_.begin()).mapped()));
      size_ -= count;
    } else if (count > 0) {
      cut(blocks_.begin(), 0, end, count);
    }
    removed += count;
  }
  if (trimmed != nullptr) graveyard->bury(std::move(trimmed));
  return removed;
}

void StreamEntries::cut(Blocks::const_iterator block, std::size_t begin, std::size_t end,
                        std::size_t count) {
  size_ -= count;
  if (count < block->second->count()) return block->second->cut(begin, end, count);
  blocks_.erase(block);
}

std::optional<StreamEntry> StreamEntries::first_in(StreamId low, StreamId high) const {
  std::optional<StreamEntry> found;
  ascend(low, high, 1, [&](const StreamEntry& entry) { found = entry; });
  return found;
}

std::optional<StreamEntry> StreamEntries::last() const {
  std::optional<StreamEntry> found;
  descend(least_id, greatest_id, 1, [&](const StreamEntry& entry) { found = entry; });
  return found;
}

bool StreamEntries::dismantle(Budget& budget) {
  for (; !blocks_.empty() && !budget.spent(); budget.spend(2)) blocks_.erase(blocks_.begin());
  return blocks_.empty();
}

std::size_t StreamEntries::footprint() const {
  // A long stream is judged by its two ends, since the metrics ask every second.
  constexpr std::size_t most_looks = 128;
  const std::size_t looks = std::min(most_looks, blocks_.size());
  std::size_t bytes = 0;
  auto oldest = blocks_.begin();
  auto newest = blocks_.end();
  for (std::size_t i = 0; i < looks; ++i) {
    bytes += sizeof(Blocks::value_type) + (i % 2 == 0 ? oldest++ : --newest)->second->footprint();
  }
  return looks == 0 ? 0 : bytes * blocks_.size() / looks;
}

}  // namespace mayfly::store
