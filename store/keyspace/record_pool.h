#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mayfly::store {

/// Memory for one keyspace's small records, in sizes that are four bytes apart. The heap rounds a
/// size up by as much as a quarter, which would be most of what a key costs beyond its bytes.
///
/// A page holds blocks of one size. Only a size that many records have gets pages, so the one that
/// is partly empty never costs more than the rounding would.
class RecordPool {
 public:
  static constexpr std::size_t largest = 1296;
  static constexpr std::size_t page_bytes = std::size_t{64} << 10;
  static constexpr std::size_t rounded(std::size_t size) { return (size + step - 1) & ~(step - 1); }

  RecordPool() = default;
  RecordPool(const RecordPool&) = delete;
  RecordPool& operator=(const RecordPool&) = delete;
  /// Every block must have been released.
  ~RecordPool();

  /// Counts a record that comes or goes, wherever it lives.
  void count(std::size_t size, int change) {
    if (size > largest) return;
    if (place(size) >= shelves_.size()) shelves_.resize(place(size) + 1);
    shelf(size).records += static_cast<std::uint32_t>(change);
  }
  bool serves(std::size_t size) const {
    return place(size) < shelves_.size() && shelves_[place(size)].records * size >= 8 * page_bytes;
  }

  void* allocate(std::size_t size);
  void release(void* block, std::size_t size);
  /// Moves a block out of a page that is partly free. Returns where the block is now.
  void* repack(void* block, std::size_t size);

 private:
  static constexpr std::size_t step = 4;

  struct Page;
  /// What there is for one size.
  struct Shelf {
    /// The pages that have room. Blocks come from the first.
    Page* open = nullptr;
    std::uint32_t records = 0;

    void add(Page* page);
    void remove(Page* page);
  };

  static std::size_t place(std::size_t size) { return rounded(size) / step; }
  Shelf& shelf(std::size_t size) { return shelves_[place(size)]; }

  /// Up to the largest size seen, so that a database that is not used costs nothing.
  std::vector<Shelf> shelves_;
};

}  // namespace mayfly::store
