#include <fmt/format.h>

#include <algorithm>

#include "store/call.h"
#include "store/commands/stream_access.h"
#include "store/feeds/retention.h"
#include "store/limit/copies.h"
#include "store/store.h"

/// Creating, dropping and describing feeds. Each command first delivers the events that are on
/// their way, so that it falls between those before it and those after.
namespace mayfly::store {
namespace {

constexpr std::size_t most_feeds = 1024;
constexpr std::size_t longest_pattern = 1024;
constexpr std::size_t most_quoted = 64;

FeedDefinition to_definition(Options options) {
  const auto take_valued = [&options](std::string_view word) {
    const std::string_view given = options.rest().front();
    if (!options.take(word)) return false;
    if (options.done()) refuse(fmt::format("ERR the {} option needs a value", given));
    return true;
  };
  FeedDefinition definition;
  std::optional<std::string_view> pattern;
  while (!options.done()) {
    if (take_valued("match")) {
      if (pattern) refuse("ERR a feed takes one MATCH pattern");
      pattern = options.next();
    } else if (take_valued("on")) {
      definition.events.add(EventSet::named(options.next()));
    } else if (take_valued("maxlen")) {
      definition.most_entries =
          to_integer_in(options.next(), 1, INT64_MAX, "ERR MAXLEN must be a positive integer");
    } else if (options.take("withvalues")) {
      definition.with_values = true;
    } else if (options.take("keep")) {
      definition.keeps_acknowledged = true;
    } else {
      refuse(fmt::format("ERR unknown option '{}' for FEED.CREATE",
                         options.next().substr(0, most_quoted)));
    }
  }
  if (pattern && pattern->size() > longest_pattern) {
    refuse(fmt::format("ERR a feed's pattern may have at most {} bytes", longest_pattern));
  }
  if (definition.events.has(Event::keymiss)) {
    refuse("ERR a feed cannot take 'keymiss', which is no change");
  }
  if (pattern) definition.pattern = *pattern;
  if (definition.events.empty()) definition.events.add(Event::expired);
  return definition;
}

bool is_feed(const Entry& entry) { return entry && entry.box<Stream>()->is_feed(); }

Entry stream_at_key(Call& call) {
  // If the key is due, its event too must be delivered now, as it will be on replay.
  call.workspace.find(call.db(), call.key());
  call.workspace.deliver();
  return call.find(call.key(), Type::stream);
}

void report_change(Call& call, const Entry& entry) {
  call.changed_quietly(entry);
  call.store().shard_of(entry.key(), entry.hash()).watches.touch(entry.db(), entry.key());
}

void create(Call& call) {
  const FeedDefinition definition = to_definition({call.args, 2});
  Entry entry = stream_at_key(call);
  if (is_feed(entry)) {
    if (Stream::feed_of(entry)->definition == definition) return call.reply.ok();
    refuse("ERR the feed exists with a different definition; FEED.DROP it first to change that");
  }
  FeedRegistry& feeds = call.store().feeds;
  const auto is_running = [](const auto& feed) { return !feed->ended; };
  if (std::ranges::count_if(feeds.all(), is_running) >= long{most_feeds}) {
    refuse(fmt::format("ERR too many feeds: the limit is {}", most_feeds));
  }
  if (entry && entry.box<Stream>()->last_id.millis == UINT64_MAX) {
    refuse("ERR the stream is too near its last possible ID to become a feed");
  }

  Stream& stream = existing_or_new_stream(call, entry, call.key());
  stream.feed = std::make_shared<Feed>(Feed{definition, call.db(), std::string(call.key())});
  feeds.add(stream.feed);
  review_feeds(call.store());
  release_acknowledged(stream);
  drop_excess(stream);
  report_change(call, entry);
  call.reply.ok();
}

void drop(Call& call) {
  const Entry entry = stream_at_key(call);
  if (!is_feed(entry)) return call.reply.integer(0);
  std::exchange(entry.box<Stream>()->feed, nullptr)->ended = true;
  call.store().feeds.forget_ended();
  review_feeds(call.store());
  report_change(call, entry);
  call.reply.integer(1);
}

void list(Call& call) {
  call.workspace.deliver();
  std::vector<std::string_view> keys;
  for (const auto& feed : call.store().feeds.all()) {
    if (feed->db == call.db() && call.workspace.find(feed->db, feed->key)) {
      keys.emplace_back(feed->key);
    }
  }
  std::ranges::sort(keys);
  call.reply.bulks(keys);
}

void info(Call& call) {
  const Entry entry = stream_at_key(call);
  if (!is_feed(entry)) refuse("ERR no such feed");
  const Stream& stream = *entry.box<Stream>();
  const FeedDefinition& definition = stream.feed->definition;
  resp::Writer& reply = call.reply;
  const auto count = [&reply](std::string_view name, std::size_t value) {
    reply.bulk(name);
    reply.integer(value);
  };

  reply.map(10);
  reply.bulk("match");
  reply.bulk(definition.pattern);
  reply.bulk("on");
  reply.bulk(definition.events.names());
  count("withvalues", definition.with_values ? 1 : 0);
  reply.bulk("maxlen");
  definition.most_entries ? reply.integer(*definition.most_entries) : reply.null();
  count("keep", definition.keeps_acknowledged ? 1 : 0);
  count("added", stream.feed->added);
  count("length", stream.entries.size());
  count("backlog", backlog_of(stream));
  count("dropped", stream.feed->dropped);
  count("groups", stream.groups.size());
}

constexpr std::string_view own = "Only Mayfly has it.";

constexpr Command commands[] = {
    // Not `grows`: a worker that repeats it at each start must get to drain a full store.
    // It runs `alone` so that the writes behind it are admitted with its copies in mind.
    {"feed.create", create, at_least(2), first_key, writes | alone,
     "Have the server fill a stream with the database's events.", own},
    {"feed.drop", drop, exactly(2), first_key, writes | everywhere,
     "Stop a feed, leaving its stream and entries.", own},
    {"feed.list", list, exactly(1), no_keys, reads | everywhere, "List the database's feeds.", own},
    {"feed.info", info, exactly(2), first_key, reads | everywhere,
     "Return a feed's definition and counts.", own},
};

}  // namespace

extern const Family feed_family{"stream", commands};

}  // namespace mayfly::store
