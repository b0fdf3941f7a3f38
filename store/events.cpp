#include "store/events.h"

#include <algorithm>

#include "store/arguments.h"

namespace mayfly::store {
namespace {

struct Description {
  Event event;
  std::string_view name;
  char class_letter;
};

constexpr Description descriptions[] = {
    {Event::del, "del", 'g'},
    {Event::expire, "expire", 'g'},
    {Event::persist, "persist", 'g'},
    {Event::rename_from, "rename_from", 'g'},
    {Event::rename_to, "rename_to", 'g'},
    {Event::move_from, "move_from", 'g'},
    {Event::move_to, "move_to", 'g'},
    {Event::copy_to, "copy_to", 'g'},
    {Event::set, "set", '$'},
    {Event::setrange, "setrange", '$'},
    {Event::incrby, "incrby", '$'},
    {Event::incrbyfloat, "incrbyfloat", '$'},
    {Event::append, "append", '$'},
    {Event::lpush, "lpush", 'l'},
    {Event::rpush, "rpush", 'l'},
    {Event::lpop, "lpop", 'l'},
    {Event::rpop, "rpop", 'l'},
    {Event::linsert, "linsert", 'l'},
    {Event::lset, "lset", 'l'},
    {Event::lrem, "lrem", 'l'},
    {Event::ltrim, "ltrim", 'l'},
    {Event::sadd, "sadd", 's'},
    {Event::srem, "srem", 's'},
    {Event::spop, "spop", 's'},
    {Event::sinterstore, "sinterstore", 's'},
    {Event::sunionstore, "sunionstore", 's'},
    {Event::sdiffstore, "sdiffstore", 's'},
    {Event::hset, "hset", 'h'},
    {Event::hdel, "hdel", 'h'},
    {Event::hincrby, "hincrby", 'h'},
    {Event::hincrbyfloat, "hincrbyfloat", 'h'},
    {Event::hexpire, "hexpire", 'h'},
    {Event::hpersist, "hpersist", 'h'},
    {Event::hexpired, "hexpired", 'h'},
    {Event::zadd, "zadd", 'z'},
    {Event::zincr, "zincr", 'z'},
    {Event::zrem, "zrem", 'z'},
    {Event::zremrangebyscore, "zremrangebyscore", 'z'},
    {Event::zremrangebyrank, "zremrangebyrank", 'z'},
    {Event::zremrangebylex, "zremrangebylex", 'z'},
    {Event::zpopmin, "zpopmin", 'z'},
    {Event::zpopmax, "zpopmax", 'z'},
    {Event::zinterstore, "zinterstore", 'z'},
    {Event::zunionstore, "zunionstore", 'z'},
    {Event::zdiffstore, "zdiffstore", 'z'},
    {Event::zrangestore, "zrangestore", 'z'},
    {Event::xadd, "xadd", 't'},
    {Event::xtrim, "xtrim", 't'},
    {Event::xdel, "xdel", 't'},
    {Event::xsetid, "xsetid", 't'},
    {Event::xgroup_create, "xgroup-create", 't'},
    {Event::xgroup_createconsumer, "xgroup-createconsumer", 't'},
    {Event::xgroup_delconsumer, "xgroup-delconsumer", 't'},
    {Event::xgroup_destroy, "xgroup-destroy", 't'},
    {Event::xgroup_setid, "xgroup-setid", 't'},
    {Event::expired, "expired", 'x'},
    {Event::evicted, "evicted", 'e'},
    {Event::keymiss, "keymiss", 'm'},
    {Event::created, "new", 'n'},
};

constexpr bool described_in_order() {
  for (std::size_t i = 0; i < event_count; ++i) {
    if (descriptions[i].event != static_cast<Event>(i)) return false;
  }
  return true;
}
static_assert(described_in_order());

constexpr std::string_view all_classes = "g$lshzxetd";

EventSet events_of(std::string_view classes) {
  EventSet events;
  for (const Description& description : descriptions) {
    if (classes.contains(description.class_letter)) events.add(description.event);
  }
  return events;
}

}  // namespace

std::string_view name_of(Event event) { return descriptions[static_cast<std::size_t>(event)].name; }

std::optional<Event> event_named(std::string_view name) {
  for (const Description& description : descriptions) {
    if (is_word(name, description.name)) return description.event;
  }
  return std::nullopt;
}

EventSet EventSet::changes() { return events_of(all_classes); }

EventSet EventSet::named(std::string_view names) {
  constexpr std::size_t most_quoted = 64;
  EventSet events;
  for (std::size_t start = 0; start <= names.size();) {
    const std::string_view name = names.substr(start, names.find(',', start) - start);
    start += name.size() + 1;
    if (const auto event = event_named(name)) {
      events.add(*event);
    } else if (is_word(name, "all")) {
      events.add(changes());
    } else {
      refuse("ERR unknown event '" + std::string(name.substr(0, most_quoted)) + "'");
    }
  }
  return events;
}

std::string EventSet::names() const {
  const EventSet all = changes();
  const bool has_all = (bits_ & all.bits_) == all.bits_;
  std::string text = has_all ? "all" : "";
  for (const Description& description : descriptions) {
    if (!has(description.event) || (has_all && all.has(description.event))) continue;
    text.append(text.empty() ? "" : ",").append(description.name);
  }
  return text;
}

std::optional<NotifyFlags> NotifyFlags::parse(std::string_view letters) {
  constexpr std::string_view known = "g$lshzxetdnKEmA";
  if (letters.find_first_not_of(known) != std::string_view::npos) return std::nullopt;
  const auto given = [letters](char letter) { return letters.contains(letter); };
  const bool all = given('A') || std::ranges::all_of(all_classes, given);

  NotifyFlags flags{all ? "A" : "", given('K'), given('E'), events_of(letters)};
  if (all) flags.events.add(EventSet::changes());
  // Valkey leaves `n` out beside `A`, though it is in force.
  for (const char letter : known.substr(all ? known.find('K') : 0)) {
    if (letter != 'A' && given(letter)) flags.letters += letter;
  }
  return flags;
}

}  // namespace mayfly::store
