#pragma once

#include <map>

#include "tests/support/rig.h"

namespace mayfly::test::soak {

/// What a few commands mean, written apart from the store. Every value is a whole number.
class Model {
 public:
  /// Returns the reply's scalars in order, with "nil" for a null. `@time MILLIS` sets the clock.
  Words run(const Words& command);

  auto operator<=>(const Model&) const = default;

 private:
  static constexpr std::int64_t never = INT64_MAX;

  struct Member {
    std::int64_t number = 0;
    std::int64_t deadline = never;
    auto operator<=>(const Member&) const = default;
  };
  struct Value {
    /// A string's value, or a stream's next sequence number.
    std::int64_t number = 0;
    /// Of a list or stream.
    std::vector<std::int64_t> elements;
    /// Of a hash, set or sorted set.
    std::map<std::string, Member> members;
    std::int64_t deadline = never;
    auto operator<=>(const Value&) const = default;
  };

  Words run_on_keys(const Words& command);
  Words run_on_elements(const Words& command);
  Words run_on_members(const Words& command);
  void set_time(std::int64_t now);
  void set(const std::string& key, const std::string& number);
  std::string get(const std::string& key) const;
  std::string pop(const std::string& key);
  const Member* find(const std::string& key, const std::string& member) const;
  void remove(const std::string& key, const std::string& member);

  std::int64_t now_ = 0;
  std::map<std::string, Value> keys_;
};

}  // namespace mayfly::test::soak
