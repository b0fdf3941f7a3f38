#include "store/lua/watchdog.h"

#include <spdlog/spdlog.h>

#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store::lua {
namespace {

constexpr std::string_view killed = "ERR Script killed by user with SCRIPT KILL...";

}  // namespace

Watchdog::Watchdog(Workspace& workspace)
    : store_(workspace.store()),
      core_(workspace.core()),
      ticket_(workspace.occasion().ticket),
      start_(store_.host.steady_time()) {}

Watchdog::~Watchdog() {
  if (busy_) store_.script.busy = false;
}

void Watchdog::before_write(lua_State* lua) {
  if (busy_ && !wrote_) {
    // SCRIPT KILL sets and reads these two in the other order, so one side sees the other.
    store_.script.wrote = true;
    if (store_.script.kill_requested) end(lua, killed);
  }
  wrote_ = true;
}

void Watchdog::look(lua_State* lua) {
  if (!verdict_.empty()) end(lua, verdict_);
  credit_ = tick;
  ScriptStatus& status = store_.script;
  if (!busy_) {
    // Even with no limit, a shutdown does not wait for ever.
    constexpr std::size_t limit_when_stopping = 5000;
    const std::size_t set = store_.settings.script_time_limit;
    const Millis limit(
        status.stopping && (set == 0 || set > limit_when_stopping) ? limit_when_stopping : set);
    const auto elapsed = std::chrono::floor<Millis>(store_.host.steady_time() - start_);
    if (limit == Millis::zero() || elapsed < limit) return;
    spdlog::warn("A script is still running after {} ms; clients get BUSY", elapsed.count());
    status.wrote = wrote_;
    status.kill_requested = false;
    status.busy = busy_ = true;
  }
  store_.host.serve_while_busy(core_);
  if (status.stopping) {
    if (wrote_) store_.persistence.cut_off = std::min(store_.persistence.cut_off.load(), ticket_);
    end(lua, "ERR Script killed because the server is shutting down");
  }
  if (status.kill_requested && !wrote_) end(lua, killed);
}

void Watchdog::end(lua_State* lua, std::string_view verdict) {
  verdict_ = verdict;
  // Every further instruction raises the error again, so catching it gains nothing.
  credit_ = 0;
  lua_sethook(lua, lua_gethook(lua), LUA_MASKCOUNT, 1);
  raise_reply(lua, verdict);
}

}  // namespace mayfly::store::lua
