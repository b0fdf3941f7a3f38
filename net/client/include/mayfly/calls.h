#pragma once

#include <caf/expected.hpp>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

/// The calls that read and write keys. Each names what it is answered with as `Result`.
namespace mayfly::client {

/// A string, or nothing if the key is missing.
struct Value : std::optional<std::string> {};

struct Lifetime {
  bool exists = false;
  /// Nothing if the key has no deadline.
  std::optional<std::chrono::milliseconds> left;
};

/// What any command returns.
struct Reply {
  enum class Kind : std::uint8_t { null, status, string, integer, real, boolean, error, list, map };

  Kind kind = Kind::null;
  /// A status (which may be a report, like INFO's), a string, an error, or a number's digits.
  std::string text;
  /// An integer, or 1 or 0 for a boolean.
  std::int64_t number = 0;
  /// A map's keys and values alternate.
  std::vector<Reply> elements;
};

/// One outcome for each call of a batch, in order.
template <class Result>
struct Results : std::vector<caf::expected<Result>> {};

struct Get {
  using Result = Value;
  std::string key;
};

enum class Condition : std::uint8_t { always, if_missing, if_present };

/// Answers whether the condition held.
struct Set {
  using Result = bool;
  std::string key;
  std::string value;
  /// Without one, the key stays until it is deleted.
  std::optional<std::chrono::milliseconds> lifetime = {};
  Condition condition = Condition::always;
};

/// Answers whether the key was there.
struct Delete {
  using Result = bool;
  std::string key;
};

/// Answers whether the key was there. A lifetime of zero or less deletes it.
struct Expire {
  using Result = bool;
  std::string key;
  std::chrono::milliseconds lifetime;
};

struct TimeToLive {
  using Result = Lifetime;
  std::string key;
};

/// Answers the new value.
struct Increment {
  using Result = std::int64_t;
  std::string key;
  std::int64_t by = 1;
};

/// Any command, as in `Command{{"HSET", "user:1", "name", "Ada"}}`.
struct Command {
  using Result = Reply;
  std::vector<std::string> words;
};

/// Calls of one kind in one message. They run in order, but other clients' may come between them.
template <class Call>
struct Batch {
  using Result = Results<typename Call::Result>;
  std::vector<Call> calls;
};

/// Calls that run together with nothing between them, as in MULTI and EXEC.
struct Transaction {
  using Result = Results<Reply>;
  std::vector<std::variant<Get, Set, Delete, Expire, TimeToLive, Increment, Command>> calls;
};

}  // namespace mayfly::client
