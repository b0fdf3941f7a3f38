#include "store/limit/copies.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "store/limit/pressure.h"
#include "store/pattern_index.h"
#include "store/store.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

struct Kind {
  std::vector<std::string_view> commands;
  std::vector<Event> events;
  bool states_its_value = false;
};

/// The writes whose events are other than the one that has their name.
std::vector<Kind> irregular_kinds() {
  using enum Event;
  return {
      {{"del"}, {}},
      {{"setnx", "getset", "mset", "msetnx"}, {set}, true},
      {{"set", "setex", "psetex", "msetex"}, {set, expire}, true},
      {{"incr", "decr", "decrby"}, {incrby}},
      {{"pexpire", "expireat", "pexpireat"}, {expire}},
      {{"getex"}, {expire, persist}},
      {{"rename", "renamenx"}, {rename_from, rename_to}},
      {{"move"}, {move_from, move_to}},
      {{"copy"}, {copy_to}},
      {{"lpushx"}, {lpush}},
      {{"rpushx"}, {rpush}},
      {{"blpop"}, {lpop}},
      {{"brpop"}, {rpop}},
      {{"lmpop", "blmpop"}, {lpop, rpop}},
      {{"lmove", "blmove"}, {lpop, rpop, lpush, rpush}},
      {{"rpoplpush", "brpoplpush"}, {rpop, lpush}},
      {{"smove"}, {srem, sadd}},
      {{"hmset", "hsetnx"}, {hset}},
      {{"hsetex"}, {hset, hexpire}},
      {{"hgetdel"}, {hdel}},
      {{"hgetex"}, {hexpire, hpersist}},
      {{"hpexpire", "hexpireat", "hpexpireat"}, {hexpire}},
      {{"zadd"}, {zadd, zincr}},
      {{"zincrby"}, {zincr}},
      {{"bzpopmin"}, {zpopmin}},
      {{"bzpopmax"}, {zpopmax}},
      {{"zmpop", "bzmpop"}, {zpopmin, zpopmax}},
      {{"xadd"}, {xadd, xtrim}},
      {{"xgroup|create"}, {xgroup_create}},
      {{"xgroup|createconsumer"}, {xgroup_createconsumer}},
      {{"xgroup|delconsumer"}, {xgroup_delconsumer}},
      {{"xgroup|destroy"}, {xgroup_destroy}},
      {{"xgroup|setid"}, {xgroup_setid}},
  };
}

const Kind& kind_of(const Command& command) {
  static const auto kinds = [] {
    absl::flat_hash_map<const Command*, Kind> all;
    for (const Family* const family : families()) {
      for (const Command& each : family->commands) {
        if (const auto event = event_named(each.name)) all[&each].events = {*event};
      }
    }
    for (const Kind& kind : irregular_kinds()) {
      for (const std::string_view name : kind.commands) all[command_named(name)] = kind;
    }
    return all;
  }();
  static const Kind silent;
  const auto found = kinds.find(&command);
  return found == kinds.end() ? silent : found->second;
}

bool wants_writes(const FeedDefinition& definition) {
  EventSet removals;
  for (const Event event : {Event::del, Event::expired, Event::hexpired, Event::evicted}) {
    removals.add(event);
  }
  EventSet both = removals;
  both.add(definition.events);
  return both != removals;
}

}  // namespace

bool may_be_copied(const Command& command) { return !kind_of(command).events.empty(); }

bool states_its_value(const Command& command) { return kind_of(command).states_its_value; }

std::size_t copies_of(Workspace& workspace, Db db, const Command& command, std::string_view key) {
  if (workspace.store().pressure->copying_feeds == 0 || !may_be_copied(command)) return 0;
  const FeedIndex* const index = workspace.store().feeds.index(db);
  if (index == nullptr) return 0;
  const Entry entry = workspace.find(db, key);
  if (entry && Stream::feed_of(entry) != nullptr && !Stream::feed_of(entry)->ended) return 0;

  absl::flat_hash_set<const Feed*> takers;
  const auto note = [&](const Feed& feed) {
    if (feed.definition.with_values && !feed.ended) takers.insert(&feed);
  };
  for (const Event event : kind_of(command).events) index->for_each_match(event, key, note);
  if (!entry) index->for_each_match(Event::created, key, note);
  return takers.size();
}

void review_feeds(Store& store) {
  Pressure& pressure = *store.pressure;
  std::size_t copying = 0;
  pressure.eviction_feeds.clear();
  for (const auto& feed : store.feeds.all()) {
    if (feed->definition.with_values && wants_writes(feed->definition)) ++copying;
    if (feed->definition.events.has(Event::evicted)) pressure.eviction_feeds.push_back(feed);
  }
  pressure.copying_feeds = copying;
}

}  // namespace mayfly::store
