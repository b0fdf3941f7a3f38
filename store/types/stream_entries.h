#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/inlined_vector.h>

#include <memory>

#include "store/keyspace/garbage.h"
#include "store/types/stream_block.h"

namespace mayfly::store {

/// The entries of a stream, in the order of their IDs. No result depends on where blocks divide.
class StreamEntries {
 public:
  StreamEntries() = default;
  StreamEntries(const StreamEntries& other);
  StreamEntries& operator=(const StreamEntries&) = delete;

  std::size_t size() const { return size_; }
  std::size_t block_count() const { return blocks_.size(); }

  /// `id` is above all that are here, and `fields` are one or more names and values in turn.
  void append(StreamId id, Args fields);
  bool erase(StreamId id);
  /// Removes the oldest entries, up to `most` of them and only those below `kept` if it is given.
  /// Returns how many. Given a graveyard, it leaves most of a long cut to be freed there.
  std::size_t trim(std::size_t most, std::optional<StreamId> kept = std::nullopt,
                   Graveyard* graveyard = nullptr);
  std::size_t trim_to_length(std::size_t length, std::size_t most = SIZE_MAX,
                             Graveyard* graveyard = nullptr) {
    return size_ <= length ? 0 : trim(std::min(most, size_ - length), std::nullopt, graveyard);
  }

  /// Show `visit` up to `most` of the entries from `low` to `high`, and return how many they did.
  template <class Visit>
  std::size_t ascend(StreamId low, StreamId high, std::size_t most, Visit visit) const;
  template <class Visit>
  std::size_t descend(StreamId low, StreamId high, std::size_t most, Visit visit) const;
  template <class Visit>
  void for_each(Visit visit) const {
    ascend(least_id, greatest_id, SIZE_MAX, visit);
  }

  std::optional<StreamEntry> find(StreamId id) const { return first_in(id, id); }
  std::optional<StreamEntry> first_in(StreamId low = least_id, StreamId high = greatest_id) const;
  std::optional<StreamEntry> last() const;

  bool dismantle(Budget& budget);
  std::size_t footprint() const;

 private:
  using Block = std::unique_ptr<StreamBlock>;
  /// By an ID that is above those of earlier blocks and no higher than any of its own.
  using Blocks = absl::btree_map<StreamId, Block, std::less<>,
                                 heap::Allocator<std::pair<const StreamId, Block>>>;

  /// The block that would hold `id`, or the first if none would.
  Blocks::const_iterator block_for(StreamId id) const {
    const auto after = blocks_.upper_bound(id);
    return after == blocks_.begin() ? after : std::prev(after);
  }
  void cut(Blocks::const_iterator block, std::size_t begin, std::size_t end, std::size_t count);

  Blocks blocks_;
  std::size_t size_ = 0;
};

template <class Visit>
std::size_t StreamEntries::ascend(StreamId low, StreamId high, std::size_t most,
                                  Visit visit) const {
  std::size_t shown = 0;
  for (auto block = block_for(low); block != blocks_.end() && shown < most; ++block) {
    for (std::size_t offset = 0; offset < block->second->bytes() && shown < most;) {
      const StreamEntry entry = block->second->read(offset);
      if (entry.id > high) return shown;
      if (entry.id < low) continue;
      visit(entry);
      ++shown;
    }
  }
  return shown;
}

template <class Visit>
std::size_t StreamEntries::descend(StreamId low, StreamId high, std::size_t most,
                                   Visit visit) const {
  std::size_t shown = 0;
  absl::InlinedVector<StreamEntry, 64> entries;
  for (auto after = blocks_.upper_bound(high); after != blocks_.begin() && shown < most;) {
    const StreamBlock& block = *(--after)->second;
    for (std::size_t offset = 0; offset < block.bytes();) entries.push_back(block.read(offset));
    for (; !entries.empty() && shown < most; entries.pop_back()) {
      if (entries.back().id < low) return shown;
      if (entries.back().id > high) continue;
      visit(entries.back());
      ++shown;
    }
  }
  return shown;
}

}  // namespace mayfly::store
