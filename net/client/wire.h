#pragma once

#include <caf/actor_system_config.hpp>
#include <caf/meta/type_name.hpp>
#include <cstdint>
#include <string>

/// What the client library and the gateway say to each other.
///
/// Each remote actor that says Hello has a session, which lasts until the actor or its connection
/// ends. Members are numbers and strings only, so reading a message never yields an actor's address
/// and never allocates more than its size.
namespace mayfly::wire {

/// Changes whenever a message does. Hello itself never changes.
inline constexpr std::uint32_t version = 1;

/// The most deliveries that one subscription may be owed credit for.
inline constexpr std::uint32_t most_credit = 16;

/// Starts the sender's session afresh. Answered by Hello, or by an error.
/// Whatever else a session needs, such as its database or credentials, follows as Commands.
struct Hello {
  std::uint32_t version = 0;
};

/// Answered by Ping at once, even while the session is blocked, or by an error if there is none.
struct Ping {};

/// Commands as RESP arrays. Answered by Replies, which has one RESP3 reply for each.
struct Commands {
  std::string packed;
};
struct Replies {
  std::string packed;
};

// These three are answered by Replies with one reply. Replies come in the order of the requests.

struct WatchKeys {
  std::uint64_t id = 0;
  std::string pattern;
  /// Names with spaces between them. Empty means every change.
  std::string events;
  /// Negative means all.
  std::int32_t database = -1;
};
struct WatchChannels {
  std::uint64_t id = 0;
  std::string pattern;
};
struct Unwatch {
  std::uint64_t id = 0;
};

/// Lets the gateway send this many more Delivery messages. A subscription starts with none.
struct Credit {
  std::uint64_t id = 0;
  std::uint32_t deliveries = 0;
};

struct Delivery {
  std::uint64_t id = 0;
  /// How many were dropped just before these.
  std::uint64_t missed = 0;
  /// ["event", id, name, key, database, time] or ["pmessage", pattern, channel, text], repeated.
  std::string packed;
};

/// The session is over, and its outstanding requests will not be answered.
struct Closed {
  std::string cause;
};

// clang-format off
template <class F> auto inspect(F& f, Hello& x) { return f(x.version); }
template <class F> auto inspect(F& f, Ping&) { return f(caf::meta::type_name("Ping")); }
template <class F> auto inspect(F& f, Commands& x) { return f(x.packed); }
template <class F> auto inspect(F& f, Replies& x) { return f(x.packed); }
template <class F> auto inspect(F& f, WatchKeys& x) { return f(x.id, x.pattern, x.events, x.database); }
template <class F> auto inspect(F& f, WatchChannels& x) { return f(x.id, x.pattern); }
template <class F> auto inspect(F& f, Unwatch& x) { return f(x.id); }
template <class F> auto inspect(F& f, Credit& x) { return f(x.id, x.deliveries); }
template <class F> auto inspect(F& f, Delivery& x) { return f(x.id, x.missed, x.packed); }
template <class F> auto inspect(F& f, Closed& x) { return f(x.cause); }
// clang-format on

inline constexpr std::string_view type_prefix = "mayfly::";

/// By name, since a block of type IDs could collide with the user's own.
void add_types(caf::actor_system_config& config);

}  // namespace mayfly::wire
