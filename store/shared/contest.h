#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "store/command.h"
#include "store/hashing.h"

namespace mayfly::store {

/// Tells which keys may be awaited by a blocked command that has other keys too. A write to one
/// borrows every partition, so that the waiter can be served in the same step, wherever its other
/// keys are. It counts by hash: a false yes costs only speed.
class ContestedKeys {
 public:
  bool any() const { return total_ > 0; }
  bool may_hold(std::string_view key) const { return counts_[place_of(key)] > 0; }

 private:
  friend class Contest;
  static constexpr std::size_t places = 4096;
  static std::size_t place_of(std::string_view key) { return hash_of(key) % places; }

  std::atomic<std::size_t> total_ = 0;
  std::array<std::atomic<std::size_t>, places> counts_{};
};

/// Marks a command's keys as contested while it lives.
class Contest {
 public:
  Contest(ContestedKeys& keys, const Command& command, Args args) : keys_(keys) {
    command.keys.for_each(args, [&](std::string_view key) {
      ++keys_.counts_[places_.emplace_back(ContestedKeys::place_of(key))];
    });
    ++keys_.total_;
  }
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;
  ~Contest() {
    --keys_.total_;
    for (const std::size_t place : places_) --keys_.counts_[place];
  }

 private:
  ContestedKeys& keys_;
  std::vector<std::size_t> places_;
};

}  // namespace mayfly::store
