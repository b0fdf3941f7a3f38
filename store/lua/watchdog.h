#pragma once

#include <chrono>

#include "store/lua/api.h"
#include "store/run/workspace.h"

namespace mayfly::store::lua {

/// Times one run of a script. Past `lua-time-limit` it marks the store busy, has the host serve
/// clients, and ends the script when asked to.
class Watchdog {
 public:
  /// Work between looks at the clock, in about the time of one Lua instruction each.
  static constexpr int tick = 1000;

  explicit Watchdog(Workspace& workspace);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Raises an error if the script is to end.
  void spend(lua_State* lua, int work) {
    credit_ -= work;
    if (credit_ <= 0) look(lua);
  }
  /// From here on, SCRIPT KILL is refused.
  void before_write(lua_State* lua);

  /// The error that the script was ended with, or nothing.
  std::string_view verdict() const { return verdict_; }

 private:
  void look(lua_State* lua);
  [[noreturn]] void end(lua_State* lua, std::string_view verdict);

  Store& store_;
  CoreId core_;
  Ticket ticket_;
  std::chrono::steady_clock::time_point start_;
  int credit_ = tick;
  bool busy_ = false;
  bool wrote_ = false;
  std::string_view verdict_;
};

}  // namespace mayfly::store::lua
