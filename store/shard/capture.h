#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "store/disk/frames.h"
#include "store/disk/stored_values.h"

namespace mayfly::store {

/// Writes out one partition's keys as they were at one moment, while they go on changing.
///
/// It walks the rosters, and each large collection, in slices. A key that is about to change before
/// the walk is past it is written then, and a mark in the record says that this was done.
class Capture {
 public:
  using Keyspaces = std::array<std::unique_ptr<Keyspace>, database_count>;

  explicit Capture(const Keyspaces& keyspaces);

  /// Call before a record can change or go.
  void preserve(Keyspace& keyspace, Record& record);
  /// Keeps a flushed keyspace until the walk is through with it.
  void inherit(std::unique_ptr<Keyspace> flushed) { inherited_.push_back(std::move(flushed)); }

  void advance(Budget& budget, Graveyard& graveyard);
  bool finished() const { return walks_.empty(); }

  /// What has been written since it was last taken.
  FrameDraft output;

 private:
  struct Walk {
    Keyspace* keyspace;
    std::size_t slots_left;
  };

  /// A collection of the last walk that is written in part.
  struct Begun {
    std::string key;
    Bookmark bookmark;
  };

  /// Returns whether that was all of the key.
  bool write(Keyspace& keyspace, Record& record, Bookmark& bookmark, std::size_t most_members);
  void begin(Keyspace& keyspace, Record& record);
  void go_on(std::size_t most_members);

  std::optional<Begun> begun_;
  std::vector<Walk> walks_;
  std::vector<std::unique_ptr<Keyspace>> inherited_;
};

}  // namespace mayfly::store
