#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <map>

#include "store/basics.h"
#include "store/keyspace/garbage.h"
#include "store/types/stream_id.h"

namespace mayfly::store {

/// In the order of their names' bytes. The values never move.
template <class Value>
using SortedByName = std::map<heap::String, Value, std::less<>,
                              heap::Allocator<std::pair<const heap::String, Value>>>;

/// A stream's consumer group: how far it has read, and what it has yet to acknowledge.
class ConsumerGroup {
 public:
  struct Consumer {
    std::string_view name;
    /// When it last tried to read or claim, and when that last got it something.
    Instant seen;
    std::optional<Instant> active;
    /// Changed only by the group.
    absl::btree_set<StreamId, std::less<>, heap::Allocator<StreamId>> pending;
  };
  struct Delivery {
    Consumer* owner = nullptr;
    Instant time;
    std::uint64_t count = 0;
  };
  using Deliveries = absl::btree_map<StreamId, Delivery, std::less<>,
                                     heap::Allocator<std::pair<const StreamId, Delivery>>>;

  ConsumerGroup() = default;
  ConsumerGroup(const ConsumerGroup& other);
  ConsumerGroup& operator=(const ConsumerGroup&) = delete;

  const SortedByName<Consumer>& consumers() const { return consumers_; }
  /// Null if there is none.
  Consumer* consumer(std::string_view name);
  /// The name must be new.
  Consumer& add_consumer(std::string_view name, Instant seen);
  /// What it has pending is forgotten.
  void remove_consumer(Consumer& consumer);

  const Deliveries& pending() const { return pending_; }
  /// Null if the entry is not pending.
  const Delivery* delivery_of(StreamId id) const;
  /// Makes the entry pending for the delivery's owner, taking it from any other.
  void record(StreamId id, const Delivery& delivery);
  /// Returns whether it was pending.
  bool acknowledge(StreamId id);

  bool dismantle(Budget& budget);
  std::size_t footprint() const;

  StreamId last_delivered;
  /// How many of all the entries ever added lie up to `last_delivered`, if that is known.
  std::optional<std::uint64_t> entries_read;

 private:
  SortedByName<Consumer> consumers_;
  Deliveries pending_;
};

}  // namespace mayfly::store
