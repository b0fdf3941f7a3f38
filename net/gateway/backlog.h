#pragma once

#include <deque>
#include <map>
#include <optional>

#include "net/client/wire.h"

namespace mayfly::net {

/// One session's subscriptions, and the pushes that they have no credit for yet.
/// What does not fit is dropped and counted, and the count is delivered in its place.
class Backlog {
 public:
  std::size_t subscriptions() const { return lines_.size(); }
  std::size_t bytes() const { return bytes_; }

  /// Returns false if the ID is taken. One on keys has no channel pattern.
  bool open(std::uint64_t id, std::optional<std::string> channel_pattern);
  /// Returns its channel pattern, if it had one.
  std::optional<std::string> close(std::uint64_t id);
  bool listens_to(std::string_view channel_pattern) const;

  void grant(std::uint64_t id, std::uint32_t deliveries);
  /// Each subscription is sure of an equal share of `limit`, so the total stays below twice that.
  void add(std::string_view push, std::size_t limit);
  /// The next delivery that has credit.
  std::optional<wire::Delivery> take();

 private:
  struct Line {
    std::optional<std::string> channel_pattern;
    std::deque<wire::Delivery> waiting;
    std::size_t bytes = 0;
    std::uint32_t credit = 0;
  };

  void append(std::uint64_t id, Line& line, std::string_view push, std::size_t limit);

  std::map<std::uint64_t, Line> lines_;
  std::size_t bytes_ = 0;
  std::uint64_t last_served_ = 0;
};

}  // namespace mayfly::net
