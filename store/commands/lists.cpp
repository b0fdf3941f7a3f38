#include "store/commands/lists.h"

#include <limits>

#include "store/commands/index_range.h"

namespace mayfly::store {
namespace {

constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

/// An index that may count from the end, if the list has such an element.
std::optional<std::size_t> to_index(std::string_view text, const List& list) {
  const std::int64_t given = to_integer(text);
  const auto index = static_cast<std::size_t>(given) + (given < 0 ? list.size() : 0);
  return index < list.size() ? std::optional(index) : std::nullopt;
}

/// A count whose sign tells which end to start from.
struct Directed {
  explicit Directed(std::string_view text) {
    const std::int64_t given = to_integer_in(text, -largest, largest);
    from = given < 0 ? ListEnd::right : ListEnd::left;
    count = static_cast<std::size_t>(std::abs(given));
  }

  ListEnd from;
  std::size_t count;
};

std::size_t all_if_zero(std::size_t count) { return count == 0 ? SIZE_MAX : count; }

void llen(Call& call) {
  Entry entry = call.find(call.key(), Type::list);
  call.reply.integer(entry ? List(entry).size() : 0);
}

void lindex(Call& call) {
  Entry entry = call.find(call.key(), Type::list);
  if (!entry) return call.reply.null();
  const List list(entry);
  const auto index = to_index(call.args[2], list);
  index ? reply_elements(call, list, ListEnd::left, *index, 1) : call.reply.null();
}

void lrange(Call& call) {
  const std::int64_t start = to_integer(call.args[2]);
  const std::int64_t stop = to_integer(call.args[3]);
  Entry entry = call.find(call.key(), Type::list);
  if (!entry) return call.reply.array(0);
  const List list(entry);
  const IndexRange range = index_range(start, stop, list.size());
  call.reply.array(range.count);
  reply_elements(call, list, ListEnd::left, range.first, range.count);
}

struct PositionQuery {
  explicit PositionQuery(Args args) {
    for (Options options(args, 3); !options.done();) {
      if (options.take("rank", 1)) {
        rank = Directed(options.next());
        if (rank.count > 0) continue;
        refuse(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or "
            "use negative to start from the end of the list");
      } else if (options.take("count", 1)) {
        count = all_if_zero(to_count(options.next(), "ERR COUNT can't be negative"));
      } else if (options.take("maxlen", 1)) {
        most_looks = all_if_zero(to_count(options.next(), "ERR MAXLEN can't be negative"));
      } else {
        refuse_syntax();
      }
    }
  }

  Directed rank{"1"};
  std::optional<std::size_t> count;
  std::size_t most_looks = SIZE_MAX;
};

void lpos(Call& call) {
  const PositionQuery query(call.args);
  const std::size_t mark = call.reply.mark();
  std::size_t matches = 0;
  std::size_t replied = 0;
  if (Entry entry = call.find(call.key(), Type::list)) {
    const List list(entry);
    const std::size_t looks = std::min(query.most_looks, list.size());
    list.search(call.args[2], query.rank.from, looks, [&](std::size_t index) {
      if (++matches < query.rank.count) return true;
      call.reply.integer(index);
      return ++replied < query.count.value_or(1);
    });
  }
  if (query.count) return call.reply.array_at(mark, replied);
  if (replied == 0) call.reply.null();
}

void lset(Call& call) {
  Entry entry = call.find(call.key(), Type::list);
  if (!entry) refuse("ERR no such key");
  List list(entry);
  const auto index = to_index(call.args[2], list);
  if (!index) refuse("ERR index out of range");
  list.erase(*index, 1);
  list.insert(*index, call.args[3]);
  call.changed(entry, Event::lset);
  call.reply.ok();
}

void linsert(Call& call) {
  const bool after = is_word(call.args[2], "after");
  if (!after && !is_word(call.args[2], "before")) refuse_syntax();
  Entry entry = call.find(call.key(), Type::list);
  if (!entry) return call.reply.integer(0);
  List list(entry);
  std::optional<std::size_t> pivot;
  list.search(call.args[3], ListEnd::left, list.size(), [&](std::size_t index) {
    pivot = index;
    return false;
  });
  if (!pivot) return call.reply.integer(-1);
  list.insert(*pivot + (after ? 1 : 0), call.args[4]);
  call.changed(entry, Event::linsert);
  call.reply.integer(list.size());
}

void lrem(Call& call) {
  const Directed most(call.args[2]);
  Entry entry = call.find(call.key(), Type::list);
  const std::size_t removed =
      entry ? List(entry).remove(call.args[3], most.from, all_if_zero(most.count)) : 0;
  if (removed > 0) list_shrank(call, entry, Event::lrem);
  call.reply.integer(removed);
}

void ltrim(Call& call) {
  const std::int64_t start = to_integer(call.args[2]);
  const std::int64_t stop = to_integer(call.args[3]);
  if (Entry entry = call.find(call.key(), Type::list)) {
    List list(entry);
    const IndexRange kept = index_range(start, stop, list.size());
    list.pop(ListEnd::left, kept.first);
    list.pop(ListEnd::right, list.size() - kept.count);
    list_shrank(call, entry, Event::ltrim);
  }
  call.reply.ok();
}

constexpr Command commands[] = {
    {"llen", llen, exactly(2), first_key, reads | fast, "Return the length of a list."},
    {"lindex", lindex, exactly(3), first_key, reads, "Return the element at an index."},
    {"lrange", lrange, exactly(4), first_key, reads, "Return the elements between two indexes."},
    {"lpos", lpos, at_least(3), first_key, reads, "Return the indexes at which an element stands."},
    {"lset", lset, exactly(4), first_key, grows, "Replace the element at an index."},
    {"linsert", linsert, exactly(5), first_key, grows, "Add an element before or after another."},
    {"lrem", lrem, exactly(4), first_key, writes, "Remove the elements that equal a value."},
    {"ltrim", ltrim, exactly(4), first_key, writes, "Keep only the elements between two indexes."},
};

}  // namespace

extern const Family list_family{"list", commands};

}  // namespace mayfly::store
