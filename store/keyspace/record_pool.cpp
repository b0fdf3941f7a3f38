#include "store/keyspace/record_pool.h"

#include <array>
#include <cstring>

#include "store/heap.h"

namespace mayfly::store {

/// Aligned to its size, so that a block's address leads to it.
struct alignas(RecordPool::page_bytes) RecordPool::Page {
  static constexpr std::size_t header_bytes = 64;
  static constexpr std::uint32_t none = UINT32_MAX;

  Page() { heap::spare += page_bytes; }
  ~Page() { heap::spare -= page_bytes; }

  static Page* of(void* block) {
    return reinterpret_cast<Page*>(reinterpret_cast<std::uintptr_t>(block) & ~(page_bytes - 1));
  }

  bool full(std::size_t size) const { return first_free == none && cut + size > blocks.size(); }

  char* take(std::size_t size) {
    ++taken;
    if (first_free == none) return &blocks[std::exchange(cut, cut + size)];
    char* const block = &blocks[first_free];
    std::memcpy(&first_free, block, sizeof first_free);
    return block;
  }

  void put_back(char* block) {
    --taken;
    std::memcpy(block, &first_free, sizeof first_free);
    first_free = static_cast<std::uint32_t>(block - blocks.data());
  }

  Page* previous = nullptr;
  Page* next = nullptr;
  /// Each free block begins with the offset of the next.
  std::uint32_t first_free = none;
  std::uint32_t taken = 0;
  /// What lies past this has never been touched, and so takes no memory yet.
  std::size_t cut = 0;
  alignas(header_bytes) std::array<char, page_bytes - header_bytes> blocks;
};

namespace {

void account(std::int64_t bytes) {
  heap::balance += bytes;
  heap::spare -= bytes;
}

}  // namespace

void RecordPool::Shelf::add(Page* page) {
  page->previous = nullptr;
  page->next = std::exchange(open, page);
  if (page->next != nullptr) page->next->previous = page;
}

void RecordPool::Shelf::remove(Page* page) {
  (page->previous != nullptr ? page->previous->next : open) = page->next;
  if (page->next != nullptr) page->next->previous = page->previous;
}

RecordPool::~RecordPool() {
  for (const Shelf& each : shelves_) delete each.open;
}

void* RecordPool::allocate(std::size_t size) {
  size = rounded(size);
  Shelf& from = shelf(size);
  if (from.open == nullptr) from.add(new Page);
  char* const block = from.open->take(size);
  if (from.open->full(size)) from.remove(from.open);
  account(static_cast<std::int64_t>(size));
  return block;
}

void RecordPool::release(void* block, std::size_t size) {
  size = rounded(size);
  Shelf& to = shelf(size);
  Page* const page = Page::of(block);
  if (page->full(size)) {
    // An empty page is kept only while no other has room, to spare a count that hovers.
    if (to.open != nullptr && to.open->taken == 0) delete std::exchange(to.open, nullptr);
    to.add(page);
  }
  page->put_back(static_cast<char*>(block));
  account(-static_cast<std::int64_t>(size));
  if (page->taken == 0 && (page->previous != nullptr || page->next != nullptr || !serves(size))) {
    to.remove(page);
    delete page;
  }
}

void* RecordPool::repack(void* block, std::size_t size) {
  const Page* const page = Page::of(block);
  if (page == shelf(size).open || page->full(rounded(size))) return block;
  void* const moved = std::memcpy(allocate(size), block, size);
  release(block, size);
  return moved;
}

}  // namespace mayfly::store
