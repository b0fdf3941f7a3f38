#pragma once

#include <absl/container/node_hash_map.h>

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/events.h"
#include "store/hashing.h"
#include "store/run/notices.h"

namespace mayfly::store {

/// A subscription to events by key, which needs no `notify-keyspace-events`.
/// Each arrives as the push ["event", id, name, key, database, time].
struct Tap {
  ClientAddress client;
  std::int64_t id = 0;
  std::string pattern;
  EventSet events;
  /// Every database if empty.
  std::optional<Db> db;
};

/// Who listens to what. Every partition reads it; it changes only while all of them are held.
class Subscriptions {
 public:
  using Audiences =
      absl::node_hash_map<std::string, std::vector<ClientAddress>, BytesHash, std::equal_to<>>;
  enum class Kind : std::uint8_t { channel, pattern };

  Subscriptions();
  ~Subscriptions();

  bool empty() const { return channels_.empty() && patterns_.empty() && taps_.empty(); }
  const Audiences& channels() const { return channels_; }
  const Audiences& patterns() const { return patterns_; }

  void add(Kind kind, std::string_view name, ClientAddress client);
  void remove(Kind kind, std::string_view name, ClientAddress client);
  void add(Tap tap);
  /// Removes one of the client's taps, or all. Returns how many went.
  std::size_t remove_taps(ClientAddress client, std::optional<std::int64_t> id);

  /// Returns how many subscriptions matched.
  std::size_t publish(std::string_view channel, std::string_view message, Notices& notices) const;
  void announce(Event event, Db db, std::string_view key, Instant time, const NotifyFlags& flags,
                Notices& notices) const;

 private:
  struct Indexes;

  Audiences& audiences(Kind kind) { return kind == Kind::channel ? channels_ : patterns_; }

  Audiences channels_;
  Audiences patterns_;
  std::list<Tap> taps_;
  std::unique_ptr<Indexes> indexes_;
};

}  // namespace mayfly::store
