#pragma once

#include <compare>
#include <optional>
#include <string>

#include "store/basics.h"
#include "store/events.h"

namespace mayfly::store {

struct Feed;

/// An event on its way to one feed.
struct Parcel {
  /// Of the request that caused it, in the one order of all requests.
  struct Place {
    Ticket ticket;
    std::uint32_t position;
    auto operator<=>(const Place&) const = default;  // NOLINT(modernize-use-nullptr)
  };
  struct Label {
    Place place;
    Feed* feed;
    Instant time;
    /// None marks the feed's end.
    std::optional<Event> event;
    Type type;
  };

  Label label;
  std::string_view key = {};
  std::optional<std::string_view> field = {};
  std::optional<std::string_view> value = {};
};

/// Parcels in order. Each counts as used memory with about what its entry will take, so that
/// eviction sees at once whether it frees anything.
class Outbox {
 public:
  Outbox() = default;
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;
  ~Outbox() { clear(); }

  bool empty() const { return bytes_.empty(); }
  std::size_t bytes() const { return bytes_.size(); }

  void push(const Parcel& parcel);
  /// Moves all of the other's parcels behind these.
  void take_from(Outbox& other);
  /// Reads the parcel at `offset`, and moves that on to the next.
  Parcel read(std::size_t& offset) const;
  void clear();

 private:
  std::string bytes_;
  std::int64_t counted_ = 0;
};

}  // namespace mayfly::store
