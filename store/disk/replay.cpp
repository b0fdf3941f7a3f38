#include "store/disk/replay.h"

#include <fmt/format.h>

#include "store/call.h"
#include "store/commands/members.h"
#include "store/disk/journal.h"
#include "store/run/prefetcher.h"
#include "store/types/hash.h"
#include "store/types/set.h"

namespace mayfly::store {
namespace {

Entry logged_key(Call& call, std::optional<Type> type = std::nullopt) {
  const Entry entry = type ? call.find(call.key(), *type) : call.find(call.key());
  if (!entry) refuse("its key is missing");
  return entry;
}

template <Event event>
void remove_key(Call& call) {
  call.erase(logged_key(call), event);
}

void expire_fields(Call& call) {
  const Hash hash(logged_key(call, Type::hash));
  if (call.args.size() == 2) return call.erase_emptied(hash.entry(), Event::hexpired);
  for (const std::string_view name : call.args.subspan(2)) {
    const auto field = hash.find(name);
    if (!field) refuse("its field is missing");
    call.workspace.feeder().field_expired(hash.entry(), name, field->value.view(), field->deadline);
  }
  remove_members(call, hash, Event::hexpired);
}

void pop_members(Call& call) {
  remove_members(call, Set(logged_key(call, Type::set)), Event::spop);
}

void deliver(Call& call) { call.workspace.deliver(); }

constexpr Command own_commands[] = {
    {journal::fields_expired, expire_fields, at_least(2), first_key, writes, ""},
    {journal::popped, pop_members, at_least(3), first_key, writes, ""},
    {journal::expired, remove_key<Event::expired>, exactly(2), first_key, writes, ""},
    {journal::delivered, deliver, exactly(1), no_keys, writes, ""},
    {journal::evicted, remove_key<Event::evicted>, exactly(2), first_key, writes, ""},
};

const Command& logged_command(Args args) {
  if (args[0].starts_with('@')) {
    for (const Command& command : own_commands) {
      if (command.name == args[0] && command.accepts(args.size())) return command;
    }
  }
  const Command& command = resolve(args);
  if (!command.is(writes)) refuse("it is not a write");
  return command;
}

/// Fetches the keys of the next few changes, and returns how many changes those are.
std::size_t fetch_ahead(Prefetcher& prefetcher, journal::Reader& ahead) {
  std::size_t count = 0;
  for (; !prefetcher.full() && ahead.next(); ++count) {
    // Nearly every write names a key first, and a wrong guess costs little.
    if (ahead.args.size() > 1) prefetcher.want(ahead.db, ahead.args[1]);
  }
  prefetcher.fetch_records();
  return count;
}

}  // namespace

std::size_t replay(Workspace& workspace, std::string_view frame) {
  // The last key of a snapshot is not new to the first write that follows it.
  workspace.feeder().end_write();
  resp::Buffer reply;
  std::size_t count = 0;
  Prefetcher prefetcher(workspace.store());
  journal::Reader ahead(frame);
  std::size_t fetched = 0;
  for (journal::Reader change(frame); change.next(); ++count) {
    if (count == fetched) fetched += fetch_ahead(prefetcher, ahead);
    try {
      workspace.set_time(change.time);
      Caller caller{nullptr, change.db, resp::Protocol::resp2, Caller::Via::log};
      Call(workspace, caller, logged_command(change.args), change.args, reply).run();
      reply.clear();
    } catch (const Refusal& refusal) {
      throw Damage(fmt::format("a logged change cannot be repeated ({})",
                               refusal.text.substr(0, refusal.text.find('\''))));
    }
  }
  return count;
}

}  // namespace mayfly::store
