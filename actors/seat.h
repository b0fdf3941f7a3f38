#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <utility>

namespace mayfly::actors {

/// One place among `maxclients`, held until it is left or destroyed.
class Seat {
 public:
  /// Nothing if `most` are taken. Any thread may call it.
  static std::optional<Seat> take(std::atomic<std::size_t>& taken, std::size_t most) {
    std::size_t count = taken;
    do {
      if (count >= most) return std::nullopt;
    } while (!taken.compare_exchange_weak(count, count + 1));
    return Seat(taken);
  }

  Seat(Seat&& other) noexcept : taken_(std::exchange(other.taken_, nullptr)) {}
  ~Seat() { leave(); }

  void leave() {
    if (taken_ != nullptr) --*std::exchange(taken_, nullptr);
  }

 private:
  explicit Seat(std::atomic<std::size_t>& taken) : taken_(&taken) {}

  std::atomic<std::size_t>* taken_;
};

}  // namespace mayfly::actors
