#pragma once

#include "store/feeds/feed.h"
#include "store/keyspace/entry.h"
#include "store/types/consumer_group.h"
#include "store/types/stream_entries.h"

namespace mayfly::store {

/// A stream, which is always boxed. Its public members are all of its state: to rebuild one, append
/// to `entries`, set the counters, and give each group its consumers and then its deliveries.
class Stream final : public Boxed {
 public:
  /// Gives a key of this type that was just created its empty stream.
  static Stream& start(Entry& entry);

  /// The feed, ended or not, of a key of any type. Null if it has none.
  static Feed* feed_of(const Entry& entry) {
    return entry.type() == Type::stream ? entry.box<Stream>()->feed.get() : nullptr;
  }
  bool is_feed() const { return feed != nullptr && !feed->ended; }

  /// The ID that an entry added now would get. There is none after the greatest.
  std::optional<StreamId> automatic_id(Instant now) const;
  /// `id` is above `last_id`, and `fields` are one or more names and values in turn.
  void append(StreamId id, Args fields);
  /// Appends with the automatic ID, if there is one, and returns that.
  std::optional<StreamId> append(Instant now, Args fields);
  bool erase(StreamId id);
  /// Removes the oldest entries, up to `most`, for as long as every group has been delivered them
  /// and has acknowledged them. Without a group, it removes none. Returns how many went.
  std::size_t trim_acknowledged(std::size_t most = SIZE_MAX);
  /// The least ID if it is empty.
  StreamId first_id() const;

  /// Null if there is none.
  ConsumerGroup* group(std::string_view name);
  /// The name must be new.
  ConsumerGroup& add_group(std::string_view name) { return groups[heap::String(name)]; }
  /// Moves the group on to `id`, the first entry that it had not been delivered.
  void advance(ConsumerGroup& group, StreamId id) const;
  /// How many entries the group has yet to be delivered, unless deletions make that unknown.
  std::optional<std::int64_t> lag(const ConsumerGroup& group) const;
  /// How many of all the entries ever added lie up to `id`. Known only at the ends of the stream.
  std::optional<std::uint64_t> added_up_to(StreamId id) const;

  bool dismantle(Budget& budget) override;
  /// The copy of a feed is a plain stream.
  std::unique_ptr<Boxed> clone() const override;
  std::size_t footprint() const override;
  bool evictable() const override { return !is_feed(); }
  std::string_view encoding() const override { return "stream"; }

  StreamEntries entries;
  StreamId last_id;
  /// The greatest ID that `erase` has removed.
  StreamId last_deleted;
  std::uint64_t entries_added = 0;
  SortedByName<ConsumerGroup> groups;
  std::shared_ptr<Feed> feed;

 private:
  bool has_kept_count(const ConsumerGroup& group) const;
};

}  // namespace mayfly::store
