#pragma once

#include <caf/actor.hpp>
#include <caf/error.hpp>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The calls that start subscriptions, and what subscribers receive. A call without a `subscriber`
/// subscribes its sender. A subscription lasts until Unsubscribe, or until its subscriber ends.
namespace mayfly::client {

struct Subscription {
  std::uint64_t id = 0;

  bool operator==(const Subscription&) const = default;
};

/// Sends an Event for each change to the keys that match a glob pattern.
struct Watch {
  using Result = Subscription;
  std::string pattern = "*";
  /// Names such as "expired" or "set". None means every change.
  std::vector<std::string> events = {};
  caf::actor subscriber = {};
  /// Otherwise only the client's current one.
  bool all_databases = false;
};

struct Event {
  Subscription subscription;
  std::string name;
  std::string key;
  int database = 0;
  std::chrono::sys_time<std::chrono::milliseconds> time;
};

/// Sends a Message for each PUBLISH to the channels that match a glob pattern.
struct Listen {
  using Result = Subscription;
  std::string pattern;
  caf::actor subscriber = {};
};

struct Message {
  Subscription subscription;
  std::string channel;
  std::string text;
};

/// Sends a FeedEntry for each entry of a feed, or of any other stream.
struct Follow {
  using Result = Subscription;
  std::string feed;
  /// Is created at the feed's start if it is missing. Without a group, only new entries are sent,
  /// and nothing is acknowledged.
  std::string group = {};
  /// Under the same name, a consumer goes on with what it had not acknowledged.
  std::string consumer = {};
  caf::actor subscriber = {};
};

/// Arrives as a request. Any answer but an error acknowledges it, and so does a handler that
/// returns nothing. To acknowledge later, answer through a response promise.
struct FeedEntry {
  Subscription subscription;
  std::string id;
  /// A feed's are "event", "key", "type", "time", and sometimes "field" and "value".
  std::multimap<std::string, std::string, std::less<>> fields;

  /// Empty if there is none.
  std::string_view operator[](std::string_view field) const {
    const auto found = fields.find(field);
    return found == fields.end() ? std::string_view() : found->second;
  }
};

/// There is a gap here in what the subscriber gets.
struct Missed {
  Subscription subscription;
  /// Unknown if the connection was lost for a while.
  std::optional<std::uint64_t> count;
};

/// The server will not go on with a subscription, as when its feed was deleted.
struct Ended {
  Subscription subscription;
  caf::error cause;
};

/// Answers whether it was running.
struct Unsubscribe {
  using Result = bool;
  Subscription subscription;
};

}  // namespace mayfly::client
