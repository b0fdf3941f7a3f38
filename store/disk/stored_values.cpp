#include "store/disk/stored_values.h"

#include <bit>
#include <cmath>

#include "store/arguments.h"
#include "store/disk/encoding.h"
#include "store/limit/copies.h"
#include "store/run/workspace.h"
#include "store/store.h"
#include "store/types/hash.h"
#include "store/types/list.h"
#include "store/types/set.h"
#include "store/types/sorted_set.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

// Scores are stored with their bytes reversed, so that round ones make short numbers.
std::uint64_t bits_of(double score) { return std::byteswap(std::bit_cast<std::uint64_t>(score)); }
double score_of(std::uint64_t bits) { return std::bit_cast<double>(std::byteswap(bits)); }

void write_id(Encoder& out, StreamId id) {
  out.number(id.millis);
  out.number(id.sequence);
}
StreamId read_id(Decoder& in) { return {in.number(), in.number()}; }

void write_group(Encoder& out, const ConsumerGroup& group) {
  write_id(out, group.last_delivered);
  out.number(group.entries_read ? *group.entries_read + 1 : 0);
  out.number(group.consumers().size());
  for (const auto& [name, consumer] : group.consumers()) {
    out.text(name);
    out.instant(consumer.seen);
    out.instant(consumer.active.value_or(never));
    out.number(consumer.pending.size());
    for (const StreamId id : consumer.pending) {
      write_id(out, id);
      out.instant(group.delivery_of(id)->time);
      out.number(group.delivery_of(id)->count);
    }
  }
}

void read_group(Decoder& in, ConsumerGroup& group) {
  group.last_delivered = read_id(in);
  if (const std::uint64_t read = in.number()) group.entries_read = read - 1;
  for (std::uint64_t consumers = in.number(); consumers > 0; --consumers) {
    const std::string_view name = in.text();
    ConsumerGroup::Consumer& consumer = group.add_consumer(name, in.instant());
    if (const Instant active = in.instant(); active != never) consumer.active = active;
    for (std::uint64_t pending = in.number(); pending > 0; --pending) {
      const StreamId id = read_id(in);
      group.record(id, {&consumer, in.instant(), in.number()});
    }
  }
}

void write_feed(Encoder& out, const Feed& feed) {
  const FeedDefinition& definition = feed.definition;
  out.text(definition.pattern);
  out.text(definition.events.names());
  out.number(definition.with_values ? 1 : 0);
  out.number(definition.most_entries.value_or(0));
  out.number(definition.keeps_acknowledged ? 1 : 0);
  out.number(feed.added);
  out.number(feed.dropped);
}

void read_feed(Decoder& in, Feed& feed) {
  FeedDefinition& definition = feed.definition;
  definition.pattern = in.text();
  try {
    definition.events = EventSet::named(in.text());
  } catch (const Refusal&) {
    throw Damage("a feed has an unknown event");
  }
  definition.with_values = in.number_below(2) == 1;
  if (const std::uint64_t most = in.number()) definition.most_entries = most;
  definition.keeps_acknowledged = in.number_below(2) == 1;
  feed.added = in.number();
  feed.dropped = in.number();
}

/// How many of `size` members to write now. Moves the bookmark past them.
std::size_t take_next(Bookmark& bookmark, std::size_t size, std::size_t most) {
  const std::size_t count = std::min(most, size - bookmark.position);
  bookmark.position = bookmark.position + count < size ? bookmark.position + count : 0;
  return count;
}

void write_stream(Encoder& out, const Stream& stream, Bookmark& bookmark, std::size_t most) {
  const std::size_t count = take_next(bookmark, stream.entries.size(), most);
  out.number(count);
  stream.entries.ascend(bookmark.next_entry, greatest_id, count, [&](const StreamEntry& entry) {
    bookmark.next_entry = entry.id.next().value_or(greatest_id);
    write_id(out, entry.id);
    out.number(entry.field_count());
    entry.for_each_field([&](std::string_view name, std::string_view value) {
      out.text(name);
      out.text(value);
    });
  });
  if (bookmark.position > 0) return;
  write_id(out, stream.last_id);
  write_id(out, stream.last_deleted);
  out.number(stream.entries_added);
  out.number(stream.groups.size());
  for (const auto& [name, group] : stream.groups) {
    out.text(name);
    write_group(out, group);
  }
  if (stream.feed != nullptr) write_feed(out, *stream.feed);
}

void read_stream(Decoder& in, Stream& stream) {
  if (stream.feed != nullptr || !stream.groups.empty())
    throw Damage("a stream goes on past its end");
  std::vector<std::string_view> fields;
  for (std::uint64_t entries = in.number(); entries > 0; --entries) {
    const StreamId id = read_id(in);
    fields.resize(2 * in.number_below(in.remaining()));
    for (std::string_view& text : fields) text = in.text();
    if (fields.empty() || id <= stream.last_id) throw Damage("a stream's entry is malformed");
    stream.append(id, fields);
  }
  if (in.done()) return;
  const StreamId last_id = read_id(in);
  if (last_id < stream.last_id) throw Damage("a stream has an entry after its last ID");
  stream.last_id = last_id;
  stream.last_deleted = read_id(in);
  stream.entries_added = in.number();
  for (std::uint64_t groups = in.number(); groups > 0; --groups) {
    read_group(in, stream.add_group(in.text()));
  }
  if (!in.done()) read_feed(in, *(stream.feed = std::make_shared<Feed>()));
}

Entry read_value(Decoder& in, Entry entry) {
  switch (entry.type()) {
    case Type::list:
      for (List list(entry); !in.done();) list.push(ListEnd::right, in.text());
      return entry;
    case Type::set: {
      Set set(entry);
      while (!in.done()) set.add(in.text());
      return set.entry();
    }
    case Type::zset: {
      SortedSet set(entry);
      while (!in.done()) {
        const std::string_view name = in.text();
        const double score = score_of(in.number());
        if (std::isnan(score)) throw Damage("a score is not a number");
        set.put(set.find(name), score);
      }
      return set.entry();
    }
    case Type::hash: {
      Hash hash(entry);
      while (!in.done()) {
        const std::string_view name = in.text();
        const std::string_view value = in.text();
        hash.set(name, value, in.instant());
      }
      return hash.entry();
    }
    case Type::stream:
      read_stream(in, entry.box() != nullptr ? *entry.box<Stream>() : Stream::start(entry));
      return entry;
    case Type::string: break;
  }
  return entry;
}

}  // namespace

void write_members(resp::Buffer& bytes, Entry entry, Bookmark& bookmark, std::size_t most) {
  Encoder out(bytes);
  const auto write_text = [&](std::string_view text) { out.text(text); };
  const std::uint64_t from = bookmark.position;
  switch (entry.type()) {
    case Type::list: {
      const List list(entry);
      return list.read(ListEnd::left, from, take_next(bookmark, list.size(), most), write_text);
    }
    case Type::set: bookmark.position = Set(entry).scan(from, most, write_text); return;
    case Type::zset: {
      const SortedSet set(entry);
      return set.for_each(from, take_next(bookmark, set.size(), most), SortedSet::Direction::up,
                          [&](const Scored& member) {
                            out.text(member.name);
                            out.number(bits_of(member.score));
                          });
    }
    case Type::hash:
      bookmark.position = Hash(entry).scan(
          from, most, [&](std::string_view name, std::string_view value, Instant deadline) {
            out.text(name);
            out.text(value);
            out.instant(deadline);
          });
      return;
    case Type::stream: return write_stream(out, *entry.box<Stream>(), bookmark, most);
    case Type::string: return;
  }
}

void load_members(Workspace& workspace, const Entry& entry, std::string_view stored) {
  Decoder in(stored);
  if (in.done()) throw Damage("a collection is empty");
  const Entry loaded = read_value(in, entry);
  workspace.changed(loaded, std::nullopt);
  if (Feed* const feed = Stream::feed_of(loaded)) {
    feed->db = loaded.db();
    feed->key = loaded.key();
    workspace.store().feeds.add(loaded.box<Stream>()->feed);
    review_feeds(workspace.store());
  }
}

}  // namespace mayfly::store
