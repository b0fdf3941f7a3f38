#pragma once

#include <optional>

#include "store/lua/watchdog.h"

namespace mayfly::store::lua {

/// Matches one of Lua 5.1's patterns against a text. Backtracking can take for ever, and Lua's own
/// matcher cannot be interrupted, so this one tells the watchdog of every step.
/// As in Lua, a fault in the pattern raises an error only once a match reaches it.
class Matcher {
 public:
  /// How many repetitions and captures a match may have under way.
  static constexpr int deepest = 1000;

  Matcher(lua_State* lua, std::string_view text, const char* pattern);

  /// Drops a leading `^` from the pattern, which then matches only where a search starts.
  void take_anchor();
  bool anchored() const { return anchored_; }

  /// The first match at or after `start`, as a view into the text.
  std::optional<std::string_view> search(std::size_t start);

  // Of the latest match.

  int capture_count() const { return count_; }
  /// If the pattern has no captures, the whole match stands in for the first.
  void push_capture(int index) const;
  /// Returns how many it pushed.
  int push_captures() const;

 private:
  struct Capture {
    enum class State : std::uint8_t { open, closed, position };
    State state;
    const char* begin;
    const char* end;
  };

  // `at` is a place in the text and `item` one in the pattern. Those that return a place in the
  // text return the end of what matched, or null.

  const char* match(const char* at, const char* item, int depth);
  const char* match_repeated(const char* at, const char* item, const char* quantifier, int depth);
  const char* open_capture(const char* at, const char* item, int depth);
  const char* close_capture(const char* at, const char* item, int depth);
  const char* take_balanced(const char* at, const char* item);
  const char* take_copy(const char* at, int index);

  /// Of one character, class or set.
  const char* end_of(const char* item);
  bool accepts(const char* item, const char* item_end, char c);
  bool accepts_at(const char* item, const char* item_end, const char* at) {
    return at != text_.end() && accepts(item, item_end, *at);
  }
  void spend(std::ptrdiff_t steps) { watchdog_.spend(lua_, static_cast<int>(steps)); }

  lua_State* lua_;
  Watchdog& watchdog_;
  std::string_view text_;
  const char* pattern_;
  bool anchored_ = false;
  std::string_view found_;
  int count_ = 0;
  Capture captures_[LUA_MAXCAPTURES];
};

}  // namespace mayfly::store::lua
