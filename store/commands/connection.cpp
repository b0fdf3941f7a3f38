#include <fmt/format.h>

#include "store/call.h"
#include "store/commands/identity.h"
#include "store/commands/pubsub.h"
#include "store/excerpt.h"
#include "store/run/session.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

bool in_script(const Call& call) { return call.caller.via == Caller::Via::script; }

void ping(Call& call) {
  if (call.args.size() > 2) refuse_arity("ping");
  const std::string_view message = call.args.size() == 2 ? call.args[1] : "";
  if (!call.reply.resp3() && !in_script(call) && call.session().subscription_count() > 0) {
    return call.reply.bulks(std::array<std::string_view, 2>{"pong", message});
  }
  call.args.size() == 2 ? call.reply.bulk(message) : call.reply.raw("+PONG\r\n");
}

void echo(Call& call) { call.reply.bulk(call.args[1]); }

void select(Call& call) {
  call.caller.db = to_db(call.args[1]);
  if (!in_script(call)) call.session().db = call.caller.db;
  call.reply.ok();
}

void log_in(Call& call, std::string_view user, std::string_view guess) {
  Password& password = call.store().settings.password;
  Session& session = call.session();
  const bool known = user == "default";
  // With no password, the default user may give any.
  const bool right = !password.is_set() || password.check(known ? guess : "", session.origin,
                                                          call.store().host.steady_time());
  if (!known || !right) {
    call.workspace.counters().add(Count::failed_logins);
    refuse("WRONGPASS invalid username-password pair or user is disabled.");
  }
  session.logged_in = true;
}

void auth(Call& call) {
  if (call.args.size() > 3) refuse_syntax();
  if (call.args.size() == 2 && !call.store().settings.password.is_set()) {
    refuse(
        "ERR AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  }
  log_in(call, call.args.size() == 3 ? call.args[1] : "default", call.args.back());
  call.reply.ok();
}

/// Keeps a name from forging fields in CLIENT LIST, or from making it huge.
std::string_view to_label(std::string_view text, std::string_view what) {
  constexpr std::size_t longest = 4096;
  if (std::ranges::any_of(text, [](char c) { return c < '!' || c > '~'; })) {
    refuse(fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what));
  }
  if (text.size() > longest) refuse(fmt::format("ERR {} cannot exceed {} bytes.", what, longest));
  return text;
}

std::string_view to_client_name(std::string_view text) { return to_label(text, "Client names"); }

resp::Protocol to_protocol(std::string_view text) {
  const auto version = to_integer(text, "ERR Protocol version is not an integer or out of range");
  if (version != 2 && version != 3) refuse("NOPROTO unsupported protocol version");
  return static_cast<resp::Protocol>(version);
}

void introduce(resp::Writer& reply, std::uint64_t client_id) {
  const auto field = [&reply](std::string_view name) -> resp::Writer& {
    reply.bulk(name);
    return reply;
  };
  reply.map(7);
  field("server").bulk(server_name);
  field("version").bulk(compatible_redis_version);
  field("proto").integer(static_cast<int>(reply.protocol()));
  field("id").integer(client_id);
  field("mode").bulk("standalone");
  field("role").bulk("master");
  field("modules").array(0);
}

[[noreturn]] void refuse_hello_option(const Call& call, std::string_view word) {
  // A word out of place may well be the password.
  const bool harmless =
      !call.store().settings.password.is_set() || is_word(word, "auth") || is_word(word, "setname");
  refuse(fmt::format("ERR Syntax error in HELLO option '{}'",
                     harmless ? excerpt(word) : "(redacted)"));
}

void hello(Call& call) {
  Options options(call.args, 1);
  const resp::Protocol protocol =
      options.done() ? call.caller.protocol : to_protocol(options.next());
  std::optional<std::string_view> user;
  std::string_view guess;
  std::optional<std::string_view> name;
  while (!options.done()) {
    if (options.take("auth", 2)) {
      user = options.next();
      guess = options.next();
    } else if (options.take("setname", 1)) {
      name = to_client_name(options.next());
    } else {
      refuse_hello_option(call, options.next());
    }
  }
  if (user) log_in(call, *user, guess);

  Session& session = call.session();
  if (!session.logged_in) {
    refuse(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
        "<proto> AUTH <user> <pass> option can be used to authenticate the client and select the "
        "RESP protocol version at the same time");
  }
  if (name) session.name = *name;
  session.protocol = call.caller.protocol = protocol;
  resp::Writer reply(call.reply.buffer(), protocol);
  introduce(reply, session.address.id);
}

/// These choose whether a replica may answer, and there is none. `valkey-cli --bigkeys` sends one.
void choose_replica_reads(Call& call) { call.reply.ok(); }

void quit(Call& call) {
  call.session().quitting = true;
  call.reply.ok();
}

void reset(Call& call) {
  Session& session = call.session();
  stop_listening(call);
  session.transaction.clear();
  session.db = call.caller.db = Db{};
  session.protocol = call.caller.protocol = resp::Protocol::resp2;
  session.name.clear();
  session.logged_in = !call.store().settings.password.is_set();
  call.reply.status("RESET");
}

void client_id(Call& call) { call.reply.integer(call.session().address.id); }

void client_setname(Call& call) {
  call.session().name = to_client_name(call.args[2]);
  call.reply.ok();
}

void client_getname(Call& call) {
  const std::string& name = call.session().name;
  name.empty() ? call.reply.null() : call.reply.bulk(name);
}

void client_setinfo(Call& call) {
  const std::string_view what = call.args[2];
  const bool is_name = is_word(what, "lib-name");
  if (!is_name && !is_word(what, "lib-ver")) {
    refuse(fmt::format("ERR Unrecognized option '{}'", excerpt(what)));
  }
  Session& session = call.session();
  (is_name ? session.library_name : session.library_version) = to_label(call.args[3], what);
  call.reply.ok();
}

constexpr std::uint32_t own_session = local | fast | not_in_scripts;
constexpr std::uint32_t logs_in = own_session | while_busy | before_login | secret;
constexpr std::uint32_t any_time =
    while_subscribed | not_queued | fast | not_in_scripts | before_login;

constexpr Command commands[] = {
    {"ping", ping, at_least(1), no_keys, local_and_harmless | fast | while_subscribed | needs_data,
     "Return PONG, or the given text."},
    {"echo", echo, exactly(2), no_keys, local_and_harmless | fast, "Return the given text."},
    {"select", select, exactly(2), no_keys, local | fast | while_busy,
     "Choose one of the 16 databases."},
    {"auth", auth, at_least(2), no_keys, logs_in, "Log in with the password.",
     "Only the user `default` exists. Repeated failures are slowed."},
    {"hello", hello, at_least(1), no_keys, logs_in,
     "Choose RESP2 or RESP3, log in, and describe the server.",
     "The version is that of Redis which clients should assume."},
    {"readonly", choose_replica_reads, exactly(1), no_keys, fast,
     "Allow reads from replicas, which changes nothing on a lone server."},
    {"readwrite", choose_replica_reads, exactly(1), no_keys, fast, "Undo READONLY."},
    {"quit", quit, at_least(1), no_keys, local | while_busy | any_time, "Close the connection."},
    {"reset", reset, exactly(1), no_keys, alone | any_time,
     "Put the connection back as it was when new."},
    {"client", nullptr, at_least(2), no_keys, 0, "Look at and manage connections.",
     "No tracking, PAUSE, REPLY, CAPA, NO-EVICT or NO-TOUCH."},
    {"client|id", client_id, exactly(2), no_keys, own_session, "Return this connection's ID."},
    {"client|setname", client_setname, exactly(3), no_keys, own_session | while_busy,
     "Name this connection.", "At most 4096 bytes, as for SETINFO."},
    {"client|getname", client_getname, exactly(2), no_keys, own_session,
     "Return this connection's name."},
    {"client|setinfo", client_setinfo, exactly(4), no_keys, own_session | while_busy,
     "Say which library this connection uses, with LIB-NAME or LIB-VER."},
};

}  // namespace

extern const Family connection_family{"connection", commands};

}  // namespace mayfly::store
