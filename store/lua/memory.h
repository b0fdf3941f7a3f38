#pragma once

#include <cstddef>
#include <cstdlib>
#include <utility>

namespace mayfly::store::lua {

/// Counts and bounds what the interpreter holds: compiled scripts, values and garbage.
class Memory {
 public:
  static constexpr std::size_t limit = std::size_t{256} << 20;

  /// Turns the limit on or off for a while. It is off wherever Lua could not recover from a
  /// refusal.
  class Enforcing {
   public:
    Enforcing(Memory& memory, bool on)
        : memory_(memory), was_(std::exchange(memory.enforced_, on)) {}
    Enforcing(const Enforcing&) = delete;
    Enforcing& operator=(const Enforcing&) = delete;
    ~Enforcing() { memory_.enforced_ = was_; }

   private:
    Memory& memory_;
    bool was_;
  };

  std::size_t used() const { return used_; }
  std::size_t room() const { return used_ < limit ? limit - used_ : 0; }

  /// As `lua_Alloc`.
  void* resize(void* block, std::size_t old_size, std::size_t size) {
    if (size == 0) {
      used_ -= old_size;
      std::free(block);
      return nullptr;
    }
    if (enforced_ && size > old_size && size - old_size > room()) return nullptr;
    void* const resized = block == nullptr ? std::malloc(size) : std::realloc(block, size);
    if (resized != nullptr) used_ += size - old_size;
    return resized;
  }

 private:
  std::size_t used_ = 0;
  bool enforced_ = false;
};

}  // namespace mayfly::store::lua
