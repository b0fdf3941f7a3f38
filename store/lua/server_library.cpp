#include <absl/strings/escaping.h>
#include <spdlog/spdlog.h>

#include "store/commands/identity.h"
#include "store/diagnostics/meter.h"
#include "store/limit/demand.h"
#include "store/lua/context.h"
#include "store/lua/libraries.h"
#include "store/lua/replies.h"
#include "store/lua/script_cache.h"

// The `redis` table, also called `server`.
namespace mayfly::store::lua {
namespace {

constexpr int replicate_to_all = 3;

/// The arguments as a command's words.
Args words_of(lua_State* lua, Context& context) {
  const int count = lua_gettop(lua);
  if (count == 0) refuse("ERR Please specify at least one argument for this call");
  context.numbers.clear();
  context.numbers.reserve(static_cast<std::size_t>(count));
  for (int i = 1; i <= count; ++i) {
    const int type = lua_type(lua, i);
    if (type == LUA_TSTRING) {
      context.words.push_back(text_at(lua, i));
    } else if (type == LUA_TNUMBER) {
      // Adding zero turns -0 into 0.
      context.words.push_back(context.numbers.emplace_back(lua_tonumber(lua, i) + 0.0).view());
    } else {
      refuse("ERR Command arguments must be strings or integers");
    }
  }
  return context.words;
}

const Command& resolve_for_script(Args words) {
  try {
    return resolve(words);
  } catch (const Refusal& refusal) {
    if (refusal.text.starts_with("ERR unknown subcommand")) throw;
    refuse(refusal.text.starts_with("ERR unknown command")
               ? "ERR Unknown command called from script"
               : "ERR Wrong number of args calling command from script");
  }
}

/// Leaves the reply in `context.reply`.
void run_command(lua_State* lua, Context& context) {
  Run& run = *context.run;
  run.watchdog.spend(lua, 100);
  const Args words = words_of(lua, context);
  const Command& command = resolve_for_script(words);
  if (command.is(not_in_scripts)) refuse("ERR This Valkey command is not allowed from script");
  if (run.read_only && (command.is(writes) || command.name == "publish")) {
    refuse("ERR Write commands are not allowed from read-only scripts.");
  }
  if (run.caller.short_of_memory && is_copied(run.call.workspace, run.caller.db, command, words)) {
    refuse(out_of_memory);
  }
  if (command.is(writes) && !(command.is(grows) && run.caller.short_of_memory)) {
    run.watchdog.before_write(lua);
    // Nothing can be taken back, so from here on the script runs to its end.
    run.caller.short_of_memory = false;
  }

  run.call.workspace.counters().add(Count::commands);
  run_step(run.call.workspace, run.caller, command, words, context.reply);
}

/// Pushes the command's reply, and tells whether it succeeded.
bool push_outcome(lua_State* lua) {
  Context& context = context_of(lua);
  context.reply.clear();
  context.words.clear();
  try {
    run_command(lua, context);
  } catch (const Refusal& refusal) {
    resp::Writer(context.reply, resp::Protocol::resp2).error(refusal.text);
    count_rejected_call(context.run->call.workspace, context.words, refusal.text);
  }
  std::string_view reply = context.reply.view();
  const bool failed = reply.starts_with('-');
  push_reply(lua, reply, context.run->caller.protocol);
  return !failed;
}

int call(lua_State* lua) {
  if (!push_outcome(lua)) raise_top(lua);
  return 1;
}

int protected_call(lua_State* lua) {
  push_outcome(lua);
  return 1;
}

int return_as(lua_State* lua, const char* field, std::string_view text) {
  push(lua, text);
  enclose(lua, field);
  return 1;
}

bool has_one_string(lua_State* lua) {
  return lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING;
}

constexpr std::string_view not_one_string = "ERR wrong number or type of arguments";

int status_reply(lua_State* lua) {
  if (!has_one_string(lua)) return return_as(lua, "err", not_one_string);
  return return_as(lua, "ok", text_at(lua, 1));
}

int error_reply(lua_State* lua) {
  if (!has_one_string(lua)) return return_as(lua, "err", not_one_string);
  std::string_view text = trimmed(text_at(lua, 1));
  if (text.starts_with('-')) text.remove_prefix(1);
  const bool has_code = text.contains(' ');
  return return_as(lua, "err", fmt::format("{}{}", has_code ? "" : "ERR ", text));
}

int sha1hex(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR wrong number of arguments");
  push(lua, digest_of(text_at(lua, 1)));
  return 1;
}

int log(lua_State* lua) {
  using spdlog::level::level_enum;
  constexpr std::array levels{level_enum::trace, level_enum::debug, level_enum::info,
                              level_enum::warn};
  constexpr std::size_t longest_line = 4096;
  const int count = lua_gettop(lua);
  if (count < 2) raise_reply(lua, "ERR server.log() requires two arguments or more.");
  if (lua_isnumber(lua, 1) == 0)
    raise_reply(lua, "ERR First argument must be a number (log level).");
  const auto level = static_cast<std::size_t>(truncated(lua_tonumber(lua, 1)));
  if (level >= levels.size()) raise_reply(lua, "ERR Invalid log level.");
  if (!spdlog::should_log(levels[level])) return 0;

  std::string line;
  for (int i = 2; i <= count && line.size() < longest_line; ++i) {
    if (i > 2) line += ' ';
    line += text_at(lua, i).substr(0, longest_line - line.size());
  }
  spdlog::log(levels[level], "Script: {}", absl::Utf8SafeCHexEscape(line));
  return 0;
}

int setresp(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR server.setresp() requires one argument.");
  const std::int64_t version = truncated(lua_tonumber(lua, 1));
  if (version != 2 && version != 3) raise_reply(lua, "ERR RESP version must be 2 or 3.");
  run_of(lua).caller.protocol = static_cast<resp::Protocol>(version);
  return 0;
}

int set_repl(lua_State* lua) {
  if (lua_gettop(lua) != 1) raise_reply(lua, "ERR server.set_repl() requires one argument.");
  if (lua_tonumber(lua, 1) != replicate_to_all) {
    raise_reply(lua, "ERR Only REPL_ALL is supported: a script's writes are all treated alike.");
  }
  return 0;
}

/// Asks for what is always so: a script counts as the commands that it ran.
int replicate_commands(lua_State* lua) {
  lua_pushboolean(lua, 1);
  return 1;
}

}  // namespace

void push_server_library(lua_State* lua) {
  lua_newtable(lua);
  set_function(lua, "call", call);
  set_function(lua, "pcall", protected_call);
  set_function(lua, "status_reply", status_reply);
  set_function(lua, "error_reply", error_reply);
  set_function(lua, "sha1hex", sha1hex);
  set_function(lua, "log", log);
  set_function(lua, "setresp", setresp);
  set_function(lua, "set_repl", set_repl);
  set_function(lua, "replicate_commands", replicate_commands);

  constexpr std::pair<const char*, int> constants[] = {
      {"LOG_DEBUG", 0},
      {"LOG_VERBOSE", 1},
      {"LOG_NOTICE", 2},
      {"LOG_WARNING", 3},
      {"REPL_NONE", 0},
      {"REPL_AOF", 1},
      {"REPL_REPLICA", 2},
      {"REPL_SLAVE", 2},
      {"REPL_ALL", replicate_to_all},
      {"REDIS_VERSION_NUM", compatible_redis_number}};
  for (const auto& [name, value] : constants) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
  }
  push(lua, server_name);
  lua_setfield(lua, -2, "SERVER_NAME");
  push(lua, compatible_redis_version);
  lua_setfield(lua, -2, "REDIS_VERSION");
}

}  // namespace mayfly::store::lua
