#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mayfly::bench {

/// A placeholder `{name:range}`, and everywhere that it ends. It becomes 12 digits, or 8 if written
/// `{name:range:8}`, so encoded bytes can be patched where they lie.
struct Placeholder {
  enum class Order { random, counting, scattered, skewed };

  std::string name;
  Order order = Order::random;
  std::uint64_t range = 0;
  std::vector<std::size_t> in_request;
  std::vector<std::size_t> in_replies;

  /// Its value in the `index`th operation of a run, given 64 random bits.
  std::uint64_t value(std::uint64_t index, std::uint64_t noise) const {
    constexpr std::uint64_t prime_above_any_range = 1'618'033'988'749;
    switch (order) {
      case Order::counting: return index % range;
      case Order::scattered:
        return static_cast<std::uint64_t>(__uint128_t{index} * prime_above_any_range % range);
      case Order::skewed: {
        const double share = std::ldexp(static_cast<double>(noise >> 11), -53);
        return static_cast<std::uint64_t>(std::pow(static_cast<double>(range + 1), share) - 1) %
               range;
      }
      default: return static_cast<std::uint64_t>(__uint128_t{noise} * range >> 64);
    }
  }
};

/// The commands that count as one operation and the replies that they must get, encoded once.
struct Operation {
  struct Expected {
    std::size_t size = 0;
    /// Whether those bytes are a whole reply, which then needs no parsing, or only its start.
    bool whole = false;
  };

  /// Takes command lines that alternate with their replies. Throws std::invalid_argument.
  explicit Operation(std::span<const std::string> steps);

  std::string request;
  std::string replies;
  /// Zero for each byte of `replies` that may be anything.
  std::string mask;
  std::vector<Expected> expected;
  std::vector<Placeholder> placeholders;

 private:
  using Places = std::vector<std::size_t> Placeholder::*;

  void add_command(std::string line);
  void add_reply(const std::string& escaped);
  void append(std::string_view text, std::string& out, Places places);
  Placeholder& placeholder(std::string_view name, std::uint64_t range);
};

}  // namespace mayfly::bench
