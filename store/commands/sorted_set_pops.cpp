#include <algorithm>

#include "store/commands/multi_pop.h"
#include "store/commands/sorted_set_results.h"

namespace mayfly::store {
namespace {

using Direction = SortedSet::Direction;

/// Takes `count` members, at least one and at most all, from where a walk in `direction` starts.
template <class Visit>
void pop(Call& call, SortedSet& set, Direction direction, std::size_t count, Visit visit) {
  const bool lowest = direction == Direction::up;
  const IndexRange ranks{lowest ? 0 : set.size() - count, count};
  set.for_each(ranks.first, count, direction, visit);
  remove_ranks(call, set, ranks, lowest ? Event::zpopmin : Event::zpopmax);
}

void write_member(Call& call, const Scored& member) {
  call.reply.bulk(member.name);
  call.reply.real(member.score);
}

void pop_one(Call& call, SortedSet& set, Direction direction) {
  pop(call, set, direction, 1, [&](const Scored& member) { write_member(call, member); });
}

/// Empty if none of the keys exists.
SortedSet first_existing(Call& call, Args keys) {
  for (const std::string_view key : keys) {
    if (const Entry entry = call.find(key, Type::zset)) return SortedSet(entry);
  }
  return SortedSet(Entry());
}

void wait_for_members(Call& call, Args keys, Instant timeout) {
  if (!call.block({keys, Type::zset, timeout})) call.reply.null_array();
}

template <Direction direction>
void zpop(Call& call) {
  if (call.args.size() > 3) refuse_syntax();
  const bool counted = call.args.size() == 3;
  const std::size_t wanted = counted ? to_count(call.args[2]) : 1;
  SortedSet set(call.find(call.key(), Type::zset));
  const std::size_t count = std::min(wanted, set.size());
  if (count == 0) return call.reply.array(0);
  if (counted) return pop(call, set, direction, count, ScoredReply(call.reply, count, true));
  call.reply.array(2);
  pop_one(call, set, direction);
}

template <Direction direction>
void bzpop(Call& call) {
  const Instant timeout = to_timeout(call.args.back(), call.now());
  const Args keys = call.args.subspan(1, call.args.size() - 2);
  SortedSet set = first_existing(call, keys);
  if (!set.entry()) return wait_for_members(call, keys, timeout);
  call.reply.array(3);
  call.reply.bulk(set.entry().key());
  pop_one(call, set, direction);
}

/// Returns false, having replied nothing, if none of the keys exists.
bool pop_from_first(Call& call, const MultiPop& request) {
  SortedSet set = first_existing(call, request.keys);
  if (!set.entry()) return false;
  const std::size_t count = std::min(request.count, set.size());
  call.reply.array(2);
  call.reply.bulk(set.entry().key());
  call.reply.array(count);
  pop(call, set, request.from_front ? Direction::up : Direction::down, count,
      [&](const Scored& member) {
        call.reply.array(2);
        write_member(call, member);
      });
  return true;
}

void zmpop(Call& call) {
  if (!pop_from_first(call, MultiPop(call.args, 1, "min", "max"))) call.reply.null_array();
}

void bzmpop(Call& call) {
  const MultiPop request(call.args, 2, "min", "max");
  const Instant timeout = to_timeout(call.args[1], call.now());
  if (!pop_from_first(call, request)) wait_for_members(call, request.keys, timeout);
}

constexpr Command commands[] = {
    {"zpopmin", zpop<Direction::up>, at_least(2), first_key, writes | fast,
     "Remove and return the members with the lowest scores."},
    {"zpopmax", zpop<Direction::down>, at_least(2), first_key, writes | fast,
     "Remove and return the members with the highest scores."},
    {"zmpop", zmpop, at_least(4), counted_keys(1), writes,
     "Pop members from one end of the first sorted set that has any."},
    {"bzpopmin", bzpop<Direction::up>, at_least(3), all_keys_but_last, writes | fast | may_block,
     "Pop the lowest member of the first sorted set that has any, or wait for one."},
    {"bzpopmax", bzpop<Direction::down>, at_least(3), all_keys_but_last, writes | fast | may_block,
     "Pop the highest member of the first sorted set that has any, or wait for one."},
    {"bzmpop", bzmpop, at_least(5), counted_keys(2), writes | may_block,
     "Pop members from one end of the first sorted set that has any, or wait for some."},
};

}  // namespace

extern const Family sorted_set_pop_family{"sorted-set", commands};

}  // namespace mayfly::store
