#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace mayfly::store {

/// Where guesses come from: an IPv4 address, an IPv6 /64, or any Unix socket.
enum class Origin : std::uint64_t {};

/// Takes an address with or without its port, as in "10.0.0.1", "10.0.0.1:80", "::1" or "[::1]:80".
Origin origin_of(std::string_view address);

/// The default user's password, and the memory of recent wrong guesses at it.
/// Any thread may call anything but `set` and `text`, and nothing takes a lock.
class Password {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::size_t longest = 16384;
  /// Short enough that clients which know the password wait it out.
  static constexpr std::chrono::milliseconds longest_delay{2000};

  /// Empty means none. Only at start, or while holding every partition.
  void set(std::string_view text);
  /// Only at start, or while holding a partition.
  const std::string& text() const { return text_; }

  bool is_set() const { return is_set_; }
  /// Takes the same time however near the guess is. False if no password is set.
  bool matches(std::string_view guess) const;

  /// How long a guess from there must wait *before* it is checked. Holding back only the refusal
  /// would not do: a guesser would take silence for it, and connect again.
  std::chrono::milliseconds delay(Origin origin, Time now) const;
  /// Like `matches`, but a wrong guess lengthens its origin's delay.
  bool check(std::string_view guess, Origin origin, Time now);

 private:
  static constexpr std::size_t places = 4096;

  std::string text_;
  std::atomic<bool> is_set_ = false;
  /// A reader that overlaps `set` may see a mix that matches nothing, which is a right answer for
  /// the old password just after the change and for the new one just before it.
  std::array<std::atomic<std::uint64_t>, 4> digest_{};
  /// By origin: the second of the last wrong guess, and in the low byte how many there were.
  /// Origins that fall on one place share a delay.
  std::array<std::atomic<std::uint64_t>, places> failures_{};
};

}  // namespace mayfly::store
