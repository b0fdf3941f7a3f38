#include <absl/container/inlined_vector.h>

#include <cmath>

#include "store/commands/members.h"
#include "store/commands/random_picks.h"
#include "store/commands/scanning.h"
#include "store/commands/sorted_set_results.h"

namespace mayfly::store {
namespace {

using Direction = SortedSet::Direction;

/// The arguments of ZADD and ZINCRBY.
struct Addition {
  Addition(Args args, bool incrementing) : increments(incrementing) {
    Options options(args, 2);
    while (take_flag(options)) {
    }
    const Args pairs = options.rest();
    if (pairs.empty() || pairs.size() % 2 != 0) refuse_syntax();
    if (only_new && only_old) refuse("ERR XX and NX options at the same time are not compatible");
    if (only_new + only_higher + only_lower > 1) {
      refuse("ERR GT, LT, and/or NX options at the same time are not compatible");
    }
    if (increments && pairs.size() > 2) {
      refuse("ERR INCR option supports a single increment-element pair");
    }
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
      members.push_back({pairs[i + 1], without_negative_zero(to_double(pairs[i]))});
    }
  }

  /// What a member's score becomes, or nothing if the conditions leave it alone.
  std::optional<double> new_score(std::optional<double> old, double given) const {
    if (old ? only_new : only_old) return std::nullopt;
    if (!old) return given;
    const double score = increments ? *old + given : given;
    if (std::isnan(score)) refuse("ERR resulting score is not a number (NaN)");
    if ((only_higher && score <= *old) || (only_lower && score >= *old)) return std::nullopt;
    return score;
  }

  absl::InlinedVector<Scored, 16> members;
  bool increments;
  bool only_new = false;
  bool only_old = false;
  bool only_higher = false;
  bool only_lower = false;
  bool counts_changes = false;

 private:
  bool take_flag(Options& options) {
    if (options.take("nx")) return only_new = true;
    if (options.take("xx")) return only_old = true;
    if (options.take("gt")) return only_higher = true;
    if (options.take("lt")) return only_lower = true;
    if (options.take("ch")) return counts_changes = true;
    if (options.take("incr")) return increments = true;
    return false;
  }
};

SortedSet set_at_key(Call& call) { return SortedSet(call.find(call.key(), Type::zset)); }

void reply_score(Call& call, std::optional<double> score) {
  score ? call.reply.real(*score) : call.reply.null();
}

void add(Call& call, const Addition& addition) {
  SortedSet set = set_at_key(call);
  if (!set.entry() && !addition.only_old) set = SortedSet(call.create(call.key(), Type::zset));
  std::size_t added = 0;
  std::size_t changed = 0;
  std::optional<double> score;
  for (const Scored& given : addition.members) {
    const SortedSet::Lookup member = set.find(given.name);
    score = addition.new_score(member.score, given.score);
    if (!score || score == member.score) continue;
    set.put(member, *score);
    ++changed;
    if (!member.score) ++added;
  }
  if (changed > 0) call.changed(set.entry(), addition.increments ? Event::zincr : Event::zadd);
  if (addition.increments) return reply_score(call, score);
  call.reply.integer(addition.counts_changes ? changed : added);
}

void zadd(Call& call) { add(call, Addition(call.args, false)); }
void zincrby(Call& call) { add(call, Addition(call.args, true)); }

void zrem(Call& call) { remove_members(call, set_at_key(call), Event::zrem); }
void zcard(Call& call) { call.reply.integer(set_at_key(call).size()); }
void zscore(Call& call) { reply_score(call, set_at_key(call).find(call.args[2]).score); }

void zmscore(Call& call) {
  const SortedSet set = set_at_key(call);
  const Args names = call.args.subspan(2);
  call.reply.array(names.size());
  for (const std::string_view name : names) reply_score(call, set.find(name).score);
}

template <Direction direction>
void zrank(Call& call) {
  if (call.args.size() > 4) refuse_arity(call.command.name);
  const bool with_score = call.args.size() == 4;
  if (with_score && !is_word(call.args[3], "withscore")) refuse_syntax();
  const SortedSet set = set_at_key(call);
  const std::optional<double> score = set.find(call.args[2]).score;
  if (!score) return with_score ? call.reply.null_array() : call.reply.null();

  const std::size_t rank = set.rank_of({call.args[2], *score});
  if (with_score) call.reply.array(2);
  call.reply.integer(direction == Direction::up ? rank : set.size() - 1 - rank);
  if (with_score) call.reply.real(*score);
}

void zrandmember(Call& call) {
  if (call.args.size() == 2) {
    const SortedSet set = set_at_key(call);
    if (!set.entry()) return call.reply.null();
    return set.random([&](std::string_view name, double) { call.reply.bulk(name); });
  }
  const RandomPicks picks(call.args, "withscores");
  picks.reply(call, set_at_key(call), [&](std::string_view name, double score) {
    call.reply.bulk(name);
    if (picks.paired()) call.reply.real(score);
  });
}

void zscan(Call& call) {
  const std::uint64_t cursor = to_cursor(call.args[2]);
  const SortedSet set = set_at_key(call);
  ScanReply reply(call);
  if (!set.entry()) return reply.finish(0);
  const ScanOptions options(call.args, Type::zset);
  reply.finish(set.scan(cursor, options.count, [&](std::string_view name, double score) {
    if (!options.matches(name)) return;
    reply.add(name);
    if (!options.names_only) reply.add(resp::NumberText(score).view());
  }));
}

constexpr Command commands[] = {
    {"zadd", zadd, at_least(4), first_key, grows | fast,
     "Add members to a sorted set, or change their scores.", no_negative_zero},
    {"zincrby", zincrby, exactly(4), first_key, grows | fast, "Add to a member's score.",
     no_negative_zero},
    {"zrem", zrem, at_least(3), first_key, writes | fast, "Remove members from a sorted set."},
    {"zcard", zcard, exactly(2), first_key, reads | fast, "Count the members of a sorted set."},
    {"zscore", zscore, exactly(3), first_key, reads | fast, "Return a member's score."},
    {"zmscore", zmscore, at_least(3), first_key, reads | fast,
     "Return the scores of several members."},
    {"zrank", zrank<Direction::up>, at_least(3), first_key, reads | fast,
     "Return a member's rank, counted from the lowest score."},
    {"zrevrank", zrank<Direction::down>, at_least(3), first_key, reads | fast,
     "Return a member's rank, counted from the highest score."},
    {"zrandmember", zrandmember, at_least(2), first_key, reads,
     "Return random members of a sorted set."},
    {"zscan", zscan, at_least(3), first_key, reads,
     "Walk a sorted set's members and scores, a few at a time.", cursor_of_one_value},
};

}  // namespace

extern const Family sorted_set_family{"sorted-set", commands};

}  // namespace mayfly::store
