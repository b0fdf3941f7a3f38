#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/basics.h"
#include "store/events.h"

namespace mayfly::store {

/// A sample of events for people to watch. Between two `take`s each core examines and keeps only so
/// many, and merely counts the rest, so its cost does not grow with the load.
class Tail {
 public:
  static constexpr std::size_t longest_pattern = 128;
  static constexpr std::size_t longest_key = 200;

  struct Filter {
    bool operator==(const Filter&) const = default;

    std::string pattern;
    EventSet events;
  };
  struct Sighting {
    Instant time;
    Event event;
    Db db;
    /// Its beginning, if `key_size` is greater.
    std::string key;
    std::size_t key_size;
  };
  struct Catch {
    /// Oldest first.
    std::vector<Sighting> sightings;
    /// Events of the wanted kinds that were not compared with the pattern.
    std::uint64_t skipped = 0;
  };

  Tail(Filter filter, std::size_t cores);

  const Filter& filter() const { return filter_; }

  /// Call on `core`, holding any partition.
  void note(CoreId core, Event event, Db db, std::string_view key, Instant time) {
    if (!filter_.events.has(event)) return;
    Share& share = shares_[number(core)];
    if (share.steps_left == 0) {
      ++share.skipped;
    } else {
      examine(share, event, db, key, time);
    }
  }
  /// Call holding every partition.
  Catch take();

 private:
  struct alignas(64) Share : Catch {
    std::size_t steps_left = 0;
  };

  void examine(Share& share, Event event, Db db, std::string_view key, Instant time) const;

  Filter filter_;
  std::vector<Share> shares_;
};

/// The tails that are running. Every partition reads it; it changes only while all are held.
class Tails {
 public:
  void replace(std::vector<std::shared_ptr<Tail>> tails);

  bool want(Event event) const { return wanted_.has(event); }
  void note(CoreId core, Event event, Db db, std::string_view key, Instant time) const {
    for (const auto& tail : tails_) tail->note(core, event, db, key, time);
  }

 private:
  EventSet wanted_;
  std::vector<std::shared_ptr<Tail>> tails_;
};

}  // namespace mayfly::store
