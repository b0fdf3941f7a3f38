#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mayfly::store {

/// What can happen to a key, by the names of keyspace notifications.
// clang-format off
enum class Event : std::uint8_t {
  del, expire, persist, rename_from, rename_to, move_from, move_to, copy_to,
  set, setrange, incrby, incrbyfloat, append,
  lpush, rpush, lpop, rpop, linsert, lset, lrem, ltrim,
  sadd, srem, spop, sinterstore, sunionstore, sdiffstore,
  hset, hdel, hincrby, hincrbyfloat, hexpire, hpersist, hexpired,
  zadd, zincr, zrem, zremrangebyscore, zremrangebyrank, zremrangebylex, zpopmin, zpopmax,
  zinterstore, zunionstore, zdiffstore, zrangestore,
  xadd, xtrim, xdel, xsetid, xgroup_create, xgroup_createconsumer, xgroup_delconsumer,
  xgroup_destroy, xgroup_setid,
  expired, evicted, keymiss, created,
};
// clang-format on

inline constexpr std::size_t event_count = static_cast<std::size_t>(Event::created) + 1;

std::string_view name_of(Event event);
/// Ignores letter case.
std::optional<Event> event_named(std::string_view name);

class EventSet {
 public:
  static_assert(event_count <= 64);

  void add(Event event) { bits_ |= bit(event); }
  void add(EventSet other) { bits_ |= other.bits_; }
  bool has(Event event) const { return (bits_ & bit(event)) != 0; }
  bool empty() const { return bits_ == 0; }
  bool operator==(const EventSet&) const = default;

  /// With commas between them, and `all` for the changes if it has them all.
  std::string names() const;

  /// Every event that reports a change. `new` is left out: another always comes with it.
  static EventSet changes();
  /// Reads what `names` gives. Refuses an unknown name.
  static EventSet named(std::string_view names);

 private:
  static std::uint64_t bit(Event event) { return std::uint64_t{1} << static_cast<int>(event); }

  std::uint64_t bits_ = 0;
};

/// The value of `notify-keyspace-events`.
struct NotifyFlags {
  static std::optional<NotifyFlags> parse(std::string_view letters);

  /// In Valkey's spelling and order.
  std::string letters;
  bool keyspace = false;
  bool keyevent = false;
  EventSet events;
};

}  // namespace mayfly::store
