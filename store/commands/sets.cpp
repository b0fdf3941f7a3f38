#include "store/commands/members.h"
#include "store/commands/random_picks.h"
#include "store/commands/scanning.h"
#include "store/disk/journal.h"
#include "store/types/set.h"

namespace mayfly::store {
namespace {

Set set_at_key(Call& call) { return Set(call.find(call.key(), Type::set)); }

auto replying(Call& call) {
  return [&call](std::string_view member) { call.reply.bulk(member); };
}

/// `found` is the lookup of `key`. Returns how many members are new.
std::size_t add_members(Call& call, const Entry& found, std::string_view key, Args members) {
  Set set(or_created(call, found, key, Type::set));
  std::size_t added = 0;
  for (const std::string_view member : members) added += set.add(member);
  if (added > 0) call.changed(set.entry(), Event::sadd);
  return added;
}

void sadd(Call& call) {
  call.reply.integer(add_members(call, set_at_key(call).entry(), call.key(), call.args.subspan(2)));
}

void srem(Call& call) { remove_members(call, set_at_key(call), Event::srem); }
void scard(Call& call) { call.reply.integer(set_at_key(call).size()); }
void sismember(Call& call) { call.reply.integer(set_at_key(call).contains(call.args[2])); }

void smismember(Call& call) {
  const Set set = set_at_key(call);
  call.reply.array(call.args.size() - 2);
  for (const std::string_view member : call.args.subspan(2)) {
    call.reply.integer(set.contains(member));
  }
}

void smembers(Call& call) {
  const Set set = set_at_key(call);
  call.reply.set(set.size());
  set.for_each(replying(call));
}

void smove(Call& call) {
  const Entry from = call.find(call.key());
  const Entry to = call.find(call.args[2]);
  if (!from) return call.reply.integer(0);
  if (from.type() != Type::set || (to && to.type() != Type::set)) refuse_type();
  Set source(from);
  if (call.key() == call.args[2]) return call.reply.integer(source.contains(call.args[3]));
  if (!source.remove(call.args[3])) return call.reply.integer(0);
  report_removal(call, source, Event::srem);
  add_members(call, to, call.args[2], call.args.subspan(3));
  call.reply.integer(1);
}

/// Replies with `count` members and removes them. No other write depends on chance.
void pop_members(Call& call, Set& set, std::size_t count) {
  if (count == 0) return;
  if (count == set.size()) {
    set.for_each(replying(call));
    return call.erase_emptied(set.entry(), Event::spop);
  }
  StoredArgs taken;
  if (call.workspace.logging()) taken.append(std::array{journal::popped, call.key()});
  for (; count > 0; --count) {
    set.pop([&](std::string_view member) {
      call.reply.bulk(member);
      if (call.workspace.logging()) taken.append(member);
    });
  }
  call.changed(set.entry(), Event::spop);
  call.log_as(taken.view());
}

void spop(Call& call) {
  if (call.args.size() > 3) refuse_syntax();
  const bool counted = call.args.size() == 3;
  const std::size_t wanted = counted ? to_count(call.args[2]) : 1;
  Set set = set_at_key(call);
  if (!counted && !set.entry()) return call.reply.null();
  const std::size_t count = std::min(wanted, set.size());
  if (counted) call.reply.set(count);
  pop_members(call, set, count);
}

void srandmember(Call& call) {
  if (call.args.size() == 2) {
    const Set set = set_at_key(call);
    return set.entry() ? set.random(replying(call)) : call.reply.null();
  }
  const RandomPicks picks(call.args);
  picks.reply(call, set_at_key(call), replying(call));
}

void sscan(Call& call) {
  const std::uint64_t cursor = to_cursor(call.args[2]);
  const Set set = set_at_key(call);
  ScanReply reply(call);
  if (!set.entry()) return reply.finish(0);
  const ScanOptions options(call.args, Type::set);
  reply.finish(set.scan(cursor, options.count, [&](std::string_view member) {
    if (options.matches(member)) reply.add(member);
  }));
}

constexpr Command commands[] = {
    {"sadd", sadd, at_least(3), first_key, grows | fast, "Add members to a set."},
    {"srem", srem, at_least(3), first_key, writes | fast, "Remove members from a set."},
    {"scard", scard, exactly(2), first_key, reads | fast, "Count the members of a set."},
    {"sismember", sismember, exactly(3), first_key, reads | fast,
     "Say whether a set has a member."},
    {"smismember", smismember, at_least(3), first_key, reads | fast,
     "Say which of several members a set has."},
    {"smembers", smembers, exactly(2), first_key, reads, "Return every member of a set."},
    {"smove", smove, exactly(4), two_keys, writes | fast, "Move a member to another set."},
    {"spop", spop, at_least(2), first_key, writes | fast, "Remove and return random members."},
    {"srandmember", srandmember, at_least(2), first_key, reads, "Return random members of a set."},
    {"sscan", sscan, at_least(3), first_key, reads, "Walk a set's members, a few at a time.",
     cursor_of_one_value},
};

}  // namespace

extern const Family set_family{"set", commands};

}  // namespace mayfly::store
