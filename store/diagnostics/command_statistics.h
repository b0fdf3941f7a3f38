#pragma once

#include <chrono>
#include <vector>

#include "store/command.h"
#include "store/shared/histogram.h"

namespace mayfly::store {

using Nanos = std::chrono::nanoseconds;

/// 1 µs, 4 µs, 16 µs and so on, to about 4 s.
inline constexpr auto command_bounds = [] {
  std::array<Nanos, 12> bounds{};
  for (std::size_t i = 0; i < bounds.size(); ++i) bounds[i] = Nanos(std::int64_t{1000} << 2 * i);
  return bounds;
}();

struct CommandFigures {
  const Command* command = nullptr;
  /// One sample a call.
  Histogram<command_bounds> time = {};
  /// Refused before running, and so not among the calls.
  Tally rejected = {};
  /// Calls that answered with an error.
  Tally failed = {};
};

/// Each core's counts and times by command.
class CommandStatistics {
 public:
  struct alignas(64) Row : CommandFigures {
    /// The latest time that was measured for a step, and how many more steps it may stand for.
    Nanos sample{};
    int sample_uses = 0;
  };

  explicit CommandStatistics(std::size_t cores);

  /// Only for that core. Null for a command that clients cannot send.
  Row* row(CoreId core, const Command& command) {
    const Place& place = places_[place_of(&command)];
    return place.command == nullptr ? nullptr : &rows_[number(core)][place.row];
  }

  /// The commands that were ever called or refused, by name. The figures never go down, and any
  /// thread may ask at any time.
  std::vector<CommandFigures> since_start() const { return used(sums()); }

  /// These two need every partition.
  std::vector<CommandFigures> since_reset() const;
  void reset() { baseline_ = sums(); }

 private:
  struct Place {
    const Command* command = nullptr;
    std::size_t row = 0;
  };

  /// Open addressing by the command's address, in a fifth of the instructions of a general map.
  std::size_t place_of(const Command* command) const {
    std::size_t place = reinterpret_cast<std::uintptr_t>(command) / alignof(Command);
    for (;; ++place) {
      const Command* const found = places_[place % places_.size()].command;
      if (found == command || found == nullptr) return place % places_.size();
    }
  }
  std::vector<CommandFigures> sums() const;
  static std::vector<CommandFigures> used(std::vector<CommandFigures> figures);

  std::array<Place, 2048> places_;
  std::vector<std::vector<Row>> rows_;
  std::vector<CommandFigures> baseline_;
};

}  // namespace mayfly::store
