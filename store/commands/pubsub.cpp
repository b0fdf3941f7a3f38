#include "store/commands/pubsub.h"

#include <fmt/format.h>

#include "store/call.h"
#include "store/commands/catalog.h"
#include "store/diagnostics/diagnostics.h"
#include "store/excerpt.h"
#include "store/glob.h"
#include "store/run/session.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

using Kind = Subscriptions::Kind;

Session::Names& names_of(Session& session, Kind kind) {
  return kind == Kind::channel ? session.channels : session.patterns;
}

void confirm(Call& call, std::optional<std::string_view> name) {
  call.reply.push(3);
  call.reply.bulk(call.command.name);
  call.reply.bulk_or_null(name);
  call.reply.integer(call.session().subscription_count());
}

template <Kind kind>
void subscribe(Call& call) {
  for (const std::string_view name : call.args.subspan(1)) {
    if (names_of(call.session(), kind).emplace(name).second) {
      call.store().subscriptions.add(kind, name, call.session().address);
    }
    confirm(call, name);
  }
}

void leave(Call& call, Kind kind, std::string_view name) {
  Session::Names& names = names_of(call.session(), kind);
  const auto found = names.find(name);
  if (found == names.end()) return;
  call.store().subscriptions.remove(kind, name, call.session().address);
  names.erase(found);
}

template <Kind kind>
void unsubscribe(Call& call) {
  const Session::Names& own = names_of(call.session(), kind);
  std::vector<std::string> names(call.args.begin() + 1, call.args.end());
  if (names.empty()) names.assign(own.begin(), own.end());
  if (names.empty()) confirm(call, std::nullopt);
  for (const std::string& name : names) {
    leave(call, kind, name);
    confirm(call, name);
  }
}

void publish(Call& call) {
  call.reply.integer(
      call.store().subscriptions.publish(call.args[1], call.args[2], call.workspace.notices()));
}

void list_channels(Call& call) {
  if (call.args.size() > 3) refuse_subcommand(call.args);
  std::vector<std::string_view> names;
  for (const auto& [name, audience] : call.store().subscriptions.channels()) {
    if (call.args.size() == 2 || glob_matches(call.args[2], name)) names.emplace_back(name);
  }
  call.reply.bulks(names);
}

void count_subscribers(Call& call) {
  const auto& channels = call.store().subscriptions.channels();
  call.reply.array((call.args.size() - 2) * 2);
  for (const std::string_view name : call.args.subspan(2)) {
    const auto found = channels.find(name);
    call.reply.bulk(name);
    call.reply.integer(found == channels.end() ? 0 : found->second.size());
  }
}

void count_patterns(Call& call) {
  call.reply.integer(call.store().subscriptions.patterns().size());
}

void start_tap(Call& call) {
  Tap tap{call.session().address, to_integer(call.args[1]), std::string(call.args[2])};
  if (call.args[3] != "*") tap.db = to_db(call.args[3]);
  for (const std::string_view name : call.args.subspan(4)) {
    const auto event = event_named(name);
    if (!event) refuse(fmt::format("ERR unknown event '{}'", excerpt(name)));
    tap.events.add(*event);
  }
  if (tap.events.empty()) tap.events = EventSet::changes();
  call.store().subscriptions.add(std::move(tap));
  ++call.session().taps;
  call.reply.ok();
}

void stop_tap(Call& call) {
  const std::size_t removed =
      call.store().subscriptions.remove_taps(call.session().address, to_integer(call.args[1]));
  call.session().taps -= removed;
  call.reply.integer(removed);
}

constexpr std::uint32_t subscribing = alone | while_subscribed | not_in_scripts;

constexpr Command commands[] = {
    {"subscribe", subscribe<Kind::channel>, at_least(2), no_keys, subscribing,
     "Listen to channels."},
    {"psubscribe", subscribe<Kind::pattern>, at_least(2), no_keys, subscribing,
     "Listen to the channels that match patterns."},
    {"unsubscribe", unsubscribe<Kind::channel>, at_least(1), no_keys, subscribing,
     "Stop listening to some channels, or to all."},
    {"punsubscribe", unsubscribe<Kind::pattern>, at_least(1), no_keys, subscribing,
     "Stop listening to some patterns, or to all."},
    {"publish", publish, exactly(3), no_keys, fast, "Send a message to a channel's listeners."},
    {"pubsub", nullptr, at_least(2), no_keys, 0, "Look at subscriptions.",
     "No SHARDCHANNELS or SHARDNUMSUB: there is no cluster mode."},
    {"pubsub|channels", list_channels, at_least(2), no_keys, 0,
     "List the channels that have listeners, or those that match a pattern."},
    {"pubsub|numsub", count_subscribers, at_least(2), no_keys, 0, "Count channels' listeners."},
    {"pubsub|numpat", count_patterns, exactly(2), no_keys, 0, "Count the patterns listened to."},
};

}  // namespace

void stop_listening(Call& call) {
  Session& session = call.session();
  for (const Kind kind : {Kind::channel, Kind::pattern}) {
    for (const std::string& name : std::exchange(names_of(session, kind), {})) {
      call.store().subscriptions.remove(kind, name, session.address);
    }
  }
  session.taps -= call.store().subscriptions.remove_taps(session.address, std::nullopt);
  if (std::exchange(session.monitoring, false)) {
    call.store().diagnostics->monitors.remove(session.address);
  }
}

const Command forget_subscriber{"forget", stop_listening, exactly(1), no_keys, alone, ""};
const Command add_tap{"tap", start_tap, at_least(4), no_keys, alone, ""};
const Command remove_tap{"untap", stop_tap, exactly(2), no_keys, alone, ""};

extern const Family pubsub_family{"pubsub", commands};

}  // namespace mayfly::store
