#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "tests/support/rig.h"

namespace mayfly::test {

/// Seeded choices for generators of commands.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_(seed) {}

  std::size_t below(std::size_t bound) { return bits_() % bound; }
  /// Both ends are included.
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(static_cast<std::size_t>(most - least) + 1));
  }
  bool chance(std::size_t percent) { return below(100) < percent; }
  std::string pick(const Words& choices) { return choices[below(choices.size())]; }
  std::string number(std::int64_t least, std::int64_t most) {
    return std::to_string(between(least, most));
  }
  /// One of `prefix`0, `prefix`1 and so on.
  std::string name(const std::string& prefix, std::size_t count) {
    return prefix + std::to_string(below(count));
  }

  /// Drops, repeats, swaps or replaces an argument, which most often makes the command malformed.
  Words mutate(Words command) {
    const Words oddities{"", "x", "-1", "0", "1.5", " 1", "01", "nan", "9223372036854775808"};
    if (command.size() == 1) return {command[0], pick(oddities)};
    const auto place = [&] { return command.begin() + between(1, std::ssize(command) - 1); };
    const auto at = place();
    switch (below(5)) {
      case 0: command.erase(at); break;
      case 1: command.push_back(*at); break;
      case 2: std::iter_swap(at, place()); break;
      case 3: command.push_back(pick(oddities)); break;
      default: *at = pick(oddities);
    }
    return command;
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace mayfly::test
