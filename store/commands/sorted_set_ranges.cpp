#include <algorithm>
#include <vector>

#include "store/commands/sorted_set_results.h"

namespace mayfly::store {
namespace {

using Direction = SortedSet::Direction;
using Side = SortedSet::Side;

enum class By : std::uint8_t { rank, score, name };

/// One end of a range of scores or names: a cut just before or just after a value.
struct Bound {
  Side side;
  double score = 0;
  /// Without one, the cut lies before or after all names.
  std::optional<std::string_view> name;
};

Side opposite(Side side) { return side == Side::before ? Side::after : Side::before; }

/// `including` is the side on which a cut keeps the value within the range.
Bound score_bound(std::string_view text, Side including) {
  const Side side = text.starts_with('(') ? opposite(including) : including;
  if (side != including) text.remove_prefix(1);
  // Valkey is laxer with a bound than with a score: it may be empty, or beyond a double's range.
  if (text.empty()) return {side, 0};
  if (const auto score = resp::parse_double(text)) return {side, *score};
  const auto extreme = resp::parse_long_double(text);
  const bool hexadecimal = text.find_first_of("xX") != std::string_view::npos;
  if (!extreme || hexadecimal) refuse("ERR min or max is not a float");
  return {side, static_cast<double>(*extreme)};
}

Bound name_bound(std::string_view text, Side including) {
  if (text == "-") return {Side::before};
  if (text == "+") return {Side::after};
  if (text.starts_with('[')) return {including, 0, text.substr(1)};
  if (text.starts_with('(')) return {opposite(including), 0, text.substr(1)};
  refuse("ERR min or max not valid string range item");
}

/// A range as a command gives it. Every kind comes down to a run of ranks.
class Range {
 public:
  /// Going down, ranks count from the highest score, and the higher bound comes first.
  Range(By by, Direction direction, std::string_view from, std::string_view to)
      : by_(by), direction_(direction) {
    if (by == By::rank) {
      start_ = to_integer(from);
      stop_ = to_integer(to);
      return;
    }
    if (direction == Direction::down) std::swap(from, to);
    const auto parse = by == By::score ? score_bound : name_bound;
    low_ = parse(from, Side::before);
    high_ = parse(to, Side::after);
  }

  /// Counted from the lowest score, whatever the direction.
  IndexRange ranks_in(const SortedSet& set) const {
    if (by_ == By::rank) {
      return within({0, set.size()}, index_range(start_, stop_, set.size()));
    }
    const std::size_t first = rank_of(low_, set);
    return {first, std::max(first, rank_of(high_, set)) - first};
  }

  /// What LIMIT leaves of them. A negative count means all.
  IndexRange ranks_in(const SortedSet& set, std::int64_t offset, std::int64_t count) const {
    const IndexRange all = ranks_in(set);
    if (by_ == By::rank) return all;
    const auto skipped = static_cast<std::size_t>(offset);
    if (offset < 0 || skipped >= all.count) return {};
    return within(all, {skipped, std::min(all.count - skipped, static_cast<std::size_t>(count))});
  }

 private:
  /// `part` is counted from where a walk through `whole` starts.
  IndexRange within(IndexRange whole, IndexRange part) const {
    const std::size_t below =
        direction_ == Direction::up ? part.first : whole.count - part.first - part.count;
    return {whole.first + below, part.count};
  }

  std::size_t rank_of(const Bound& bound, const SortedSet& set) const {
    if (by_ == By::score) return set.rank_at_score(bound.score, bound.side);
    if (bound.name) return set.rank_at_name(*bound.name, bound.side);
    return bound.side == Side::before ? 0 : set.size();
  }

  By by_;
  Direction direction_;
  std::int64_t start_ = 0;
  std::int64_t stop_ = 0;
  Bound low_{};
  Bound high_{};
};

/// What a command's name settles. ZRANGE and ZRANGESTORE leave it to their options.
struct Spelling {
  std::optional<By> by;
  std::optional<Direction> direction;
  bool stores = false;
};

void read_range(Call& call, Spelling spelling) {
  auto& [by, direction, stores] = spelling;
  const Args args = call.args.subspan(stores ? 2 : 1);
  bool with_scores = false;
  std::int64_t offset = 0;
  std::int64_t count = -1;
  for (Options options(args, 3); !options.done();) {
    if (!stores && options.take("withscores")) {
      with_scores = true;
    } else if (options.take("limit", 2)) {
      offset = to_integer(options.next());
      count = to_integer(options.next());
    } else if (!direction && options.take("rev")) {
      direction = Direction::down;
    } else if (!by && options.take("byscore")) {
      by = By::score;
    } else if (!by && options.take("bylex")) {
      by = By::name;
    } else {
      refuse_syntax();
    }
  }
  by = by.value_or(By::rank);
  direction = direction.value_or(Direction::up);
  if (count != -1 && by == By::rank) {
    refuse("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
  }
  if (with_scores && by == By::name) {
    refuse("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }

  const Range range(*by, *direction, args[1], args[2]);
  const SortedSet set(call.read(args[0], Type::zset));
  const IndexRange ranks = range.ranks_in(set, offset, count);
  if (!stores) {
    return set.for_each(ranks.first, ranks.count, *direction,
                        ScoredReply(call.reply, ranks.count, with_scores));
  }
  std::vector<Scored> members;
  members.reserve(ranks.count);
  set.for_each(ranks.first, ranks.count, Direction::up,
               [&](const Scored& member) { members.push_back(member); });
  store_members(call, members, Event::zrangestore);
}

void zrange(Call& call) { read_range(call, {}); }
void zrangestore(Call& call) { read_range(call, {.stores = true}); }

template <By by, Direction direction>
void older_zrange(Call& call) {
  read_range(call, {by, direction});
}

template <By by>
void count_range(Call& call) {
  const Range range(by, Direction::up, call.args[2], call.args[3]);
  call.reply.integer(range.ranks_in(SortedSet(call.find(call.key(), Type::zset))).count);
}

template <By by, Event event>
void remove_range(Call& call) {
  const Range range(by, Direction::up, call.args[2], call.args[3]);
  SortedSet set(call.find(call.key(), Type::zset));
  const IndexRange ranks = range.ranks_in(set);
  if (ranks.count > 0) remove_ranks(call, set, ranks, event);
  call.reply.integer(ranks.count);
}

constexpr std::string_view negative_offset =
    "A negative LIMIT offset selects nothing at any size; in Valkey, only in a small set.";

constexpr Command commands[] = {
    {"zrange", zrange, at_least(4), first_key, reads,
     "Return the members in a range of ranks, scores or names.", negative_offset},
    {"zrangestore", zrangestore, at_least(5), two_keys, amplifies,
     "Store the members in a range of ranks, scores or names under a key.", negative_offset},
    {"zrevrange", older_zrange<By::rank, Direction::down>, at_least(4), first_key, reads,
     "Return the members in a range of ranks, highest score first."},
    {"zrangebyscore", older_zrange<By::score, Direction::up>, at_least(4), first_key, reads,
     "Return the members in a range of scores.", negative_offset},
    {"zrevrangebyscore", older_zrange<By::score, Direction::down>, at_least(4), first_key, reads,
     "Return the members in a range of scores, highest first.", negative_offset},
    {"zrangebylex", older_zrange<By::name, Direction::up>, at_least(4), first_key, reads,
     "Return the members in a range of names, where all have one score.", negative_offset},
    {"zrevrangebylex", older_zrange<By::name, Direction::down>, at_least(4), first_key, reads,
     "Return the members in a range of names, last first, where all have one score.",
     negative_offset},
    {"zcount", count_range<By::score>, exactly(4), first_key, reads | fast,
     "Count the members in a range of scores."},
    {"zlexcount", count_range<By::name>, exactly(4), first_key, reads | fast,
     "Count the members in a range of names, where all have one score."},
    {"zremrangebyrank", remove_range<By::rank, Event::zremrangebyrank>, exactly(4), first_key,
     writes, "Remove the members in a range of ranks."},
    {"zremrangebyscore", remove_range<By::score, Event::zremrangebyscore>, exactly(4), first_key,
     writes, "Remove the members in a range of scores."},
    {"zremrangebylex", remove_range<By::name, Event::zremrangebylex>, exactly(4), first_key, writes,
     "Remove the members in a range of names, where all have one score."},
};

}  // namespace

extern const Family sorted_set_range_family{"sorted-set", commands};

}  // namespace mayfly::store
