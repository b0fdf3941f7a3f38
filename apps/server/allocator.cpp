#include "apps/server/allocator.h"

#ifdef MAYFLY_JEMALLOC

#include <fmt/format.h>
#include <jemalloc/jemalloc.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "apps/server/process.h"

/// jemalloc's own thread gives freed memory back within a second, off the loops.
const char* malloc_conf = "background_thread:true,dirty_decay_ms:1000,muzzy_decay_ms:0";

namespace mayfly::server::allocator {
namespace {

/// One of jemalloc's controls, looked up once.
class Control {
 public:
  explicit Control(const std::string& name) {
    mallctlnametomib(name.c_str(), path_.data(), &depth_);
  }

  void run() const { mallctlbymib(path_.data(), depth_, nullptr, nullptr, nullptr, 0); }

  template <class Answer = std::size_t, class... Question>
  Answer ask(Question... question) const {
    Answer answer{};
    std::size_t size = sizeof answer;
    void* asked = nullptr;
    ((asked = &question), ...);
    mallctlbymib(path_.data(), depth_, &answer, &size, asked, (sizeof question + ... + 0));
    return answer;
  }

 private:
  std::array<std::size_t, 4> path_{};
  std::size_t depth_ = path_.size();
};

/// The answer of `experimental.utilization.query`, about the slab that holds a block.
struct Slab {
  /// The slab that the next block of this size would come from.
  std::uintptr_t being_filled;
  std::size_t free_blocks;
  std::size_t blocks;
  std::size_t bytes;
  std::size_t free_blocks_of_size;
  std::size_t blocks_of_size;
};

}  // namespace

std::size_t trim(std::size_t ceiling) {
  static const Control refresh("epoch");
  static const Control allocated("stats.allocated");
  static const Control active("stats.active");
  static const Control idle_pages(fmt::format("stats.arenas.{}.pdirty", MALLCTL_ARENAS_ALL));
  static const Control purge(fmt::format("arena.{}.purge", MALLCTL_ARENAS_ALL));

  refresh.ask<std::uint64_t>(std::uint64_t{1});
  const std::size_t held = active.ask();
  const std::size_t idle = idle_pages.ask() * static_cast<std::size_t>(getpagesize());
  if (idle > ceiling / 128 && process_facts().resident_bytes > ceiling) purge.run();
  return held - std::min(held, allocated.ask());
}

void* repack(void* block, std::size_t size) {
  static const Control query("experimental.utilization.query");
  static const Control arena_of("arenas.lookup");
  const auto slab = query.ask<Slab>(block);
  const bool being_filled =
      reinterpret_cast<std::uintptr_t>(block) - slab.being_filled < slab.bytes;
  if (slab.free_blocks == 0 || being_filled) return block;
  // The thread's cache would hand back the very holes that are to be closed.
  void* const moved =
      mallocx(size, MALLOCX_TCACHE_NONE | MALLOCX_ARENA(arena_of.ask<unsigned>(block)));
  if (moved == nullptr) return block;
  std::memcpy(moved, block, size);
  dallocx(block, MALLOCX_TCACHE_NONE);
  return moved;
}

}  // namespace mayfly::server::allocator

#else

// A sanitizer's allocator tells nothing of its pages.
namespace mayfly::server::allocator {

std::size_t trim(std::size_t) { return 0; }
void* repack(void* block, std::size_t) { return block; }

}  // namespace mayfly::server::allocator

#endif
