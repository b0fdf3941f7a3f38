#pragma once

#include <deque>

#include "store/keyspace/boxed.h"
#include "store/types/byte_block.h"
#include "store/types/list_element.h"

namespace mayfly::store {

/// Stored list elements that lie side by side. An empty run is one link.
struct ElementRun {
  std::string_view bytes{"\0", 1};
  std::size_t count = 0;
};

/// A link of one of a list's runs.
struct ListPlace {
  std::size_t run = 0;
  /// How many elements and bytes of that run come before it.
  std::size_t index = 0;
  std::size_t offset = 0;
  std::size_t tag_before = 0;
};

/// A large list: a deque of runs.
class ListChunks final : public Boxed {
 public:
  /// A run passes this size only if it is one element.
  static constexpr std::size_t run_limit = 8192;

  explicit ListChunks(ElementRun first);

  std::size_t size() const { return size_; }
  std::size_t run_count() const { return chunks_.size(); }
  ElementRun run(std::size_t index) const {
    const Chunk& chunk = at(index);
    return {chunk.bytes.view(), chunk.count};
  }

  /// May renumber the runs.
  void insert(ListPlace place, const ListElement& element);
  /// Cuts bytes out of one run, and returns whether that leaves it needing `tidy`.
  bool close(ListPlace place, std::size_t bytes, std::size_t count);
  /// Drops the empty runs from `first` to `last`, and joins those that fit together.
  void tidy(std::size_t first, std::size_t last);

  bool dismantle(Budget& budget) override;
  std::unique_ptr<Boxed> clone() const override { return std::make_unique<ListChunks>(*this); }
  std::size_t footprint() const override;
  std::string_view encoding() const override { return "quicklist"; }

 private:
  struct Chunk {
    ByteBlock bytes;
    std::size_t count = 0;
  };

  /// The ends are what is mostly wanted, and cost no division.
  const Chunk& at(std::size_t index) const {
    if (index == 0) return chunks_.front();
    return index + 1 == chunks_.size() ? chunks_.back() : chunks_[index];
  }
  Chunk& at(std::size_t index) { return const_cast<Chunk&>(std::as_const(*this).at(index)); }
  auto position(std::size_t index) { return chunks_.begin() + static_cast<std::ptrdiff_t>(index); }
  bool fits(ListPlace place, std::size_t bytes) const;
  ListPlace find_room(ListPlace place, std::size_t bytes);
  void split(ListPlace place);

  std::deque<Chunk, heap::Allocator<Chunk>> chunks_;
  std::size_t size_;
};

}  // namespace mayfly::store
