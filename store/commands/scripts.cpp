#include "store/call.h"
#include "store/lua/interpreter.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

constexpr std::string_view no_script = "NOSCRIPT No matching script.";

lua::Interpreter& interpreter_of(Call& call) {
  auto& interpreter = call.store().interpreter;
  if (interpreter == nullptr) interpreter = std::make_shared<lua::Interpreter>();
  return *interpreter;
}

const lua::Script& script_with_digest(Call& call, std::string_view digest) {
  const lua::Script* const script = interpreter_of(call).scripts().by_digest(digest);
  if (script == nullptr) refuse(no_script);
  return *script;
}

enum class Given : std::uint8_t { source, digest };

template <Given given, bool read_only>
void eval(Call& call) {
  if (given == Given::digest && call.args[1].size() != lua::digest_size) refuse(no_script);
  const Args rest = call.args.subspan(3);
  const std::int64_t count = to_integer(call.args[2]);
  if (count > std::ssize(rest)) refuse("ERR Number of keys can't be greater than number of args");
  if (count < 0) refuse("ERR Number of keys can't be negative");

  lua::Interpreter& interpreter = interpreter_of(call);
  const lua::Script& script = given == Given::source ? interpreter.learn(call.args[1])
                                                     : script_with_digest(call, call.args[1]);
  if (read_only && script.shebang.present && !script.shebang.no_writes) {
    refuse("ERR Can not execute a script with write flag using *_ro command.");
  }
  if (call.caller.short_of_memory && script.shebang.needs_room()) refuse(out_of_memory);
  const auto keys = static_cast<std::size_t>(count);
  interpreter.run(call, script, rest.first(keys), rest.subspan(keys),
                  read_only || script.shebang.no_writes);
}

void load(Call& call) {
  lua::Interpreter& interpreter = interpreter_of(call);
  const lua::Script& script = interpreter.learn(call.args[2]);
  interpreter.scripts().pin(script);
  call.reply.bulk(script.digest);
}

void exists(Call& call) {
  call.reply.array(call.args.size() - 2);
  for (const std::string_view digest : call.args.subspan(2)) {
    call.reply.integer(interpreter_of(call).scripts().contains(digest));
  }
}

void show(Call& call) { call.reply.bulk(script_with_digest(call, call.args[2]).source); }

void flush(Call& call) {
  Options options(call.args, 2);
  if (!options.take("sync")) options.take("async");
  if (!options.done()) refuse("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  call.store().interpreter.reset();
  call.reply.ok();
}

void kill(Call& call) {
  ScriptStatus& status = call.store().script;
  if (!status.busy) refuse("NOTBUSY No scripts in execution right now.");
  // Asked first, so that a script about to make its first write either stops or is seen to write.
  status.kill_requested = true;
  if (status.wrote) {
    refuse(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can "
        "either wait the script termination or kill the server in a hard way using the SHUTDOWN "
        "NOSAVE command.");
  }
  call.reply.ok();
}

/// A script may touch keys that it did not declare.
constexpr std::uint32_t scripting = everywhere | not_in_scripts;

constexpr Command commands[] = {
    {"eval", eval<Given::source, false>, at_least(3), counted_keys(2), scripting | may_grow,
     "Run a Lua script as one step.", "Memory and reply nesting are bounded."},
    {"eval_ro", eval<Given::source, true>, at_least(3), counted_keys(2), scripting | reads,
     "Run a Lua script that may not write."},
    {"evalsha", eval<Given::digest, false>, at_least(3), counted_keys(2), scripting | may_grow,
     "Run a cached script, named by its SHA-1."},
    {"evalsha_ro", eval<Given::digest, true>, at_least(3), counted_keys(2), scripting | reads,
     "Run a cached script that may not write."},
    {"script", nullptr, at_least(2), no_keys, 0, "Look after the script cache.",
     "There is no SCRIPT DEBUG."},
    {"script|exists", exists, at_least(3), no_keys, scripting, "Tell which scripts are cached."},
    {"script|flush", flush, at_least(2), no_keys, scripting, "Empty the script cache.",
     "ASYNC also empties it at once."},
    {"script|kill", kill, exactly(2), no_keys, local | while_busy | not_in_scripts,
     "End a script that is past lua-time-limit and has not written.",
     "Before the limit it answers NOTBUSY, where Valkey waits for the limit."},
    {"script|load", load, exactly(3), no_keys, scripting,
     "Cache a script until SCRIPT FLUSH, and return its SHA-1.", "The cache holds 32 MiB."},
    {"script|show", show, exactly(3), no_keys, scripting, "Return a cached script's source."},
};

}  // namespace

extern const Family script_family{"scripting", commands};

}  // namespace mayfly::store
