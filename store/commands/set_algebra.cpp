#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "store/call.h"
#include "store/types/set.h"

namespace mayfly::store {
namespace {

/// Takes one member of a result, and returns whether it wants more.
using Sink = absl::FunctionRef<bool(std::string_view)>;
/// Shows each member of its result once. It may reorder the sets.
using Operation = void(std::span<Set> sets, Sink sink);

auto sets_at(Call& call, Args keys) {
  absl::InlinedVector<Set, 4> sets;
  for (const std::string_view key : keys) sets.emplace_back(call.read(key, Type::set));
  return sets;
}

/// Leaves out a set that is named again, so that repeating a large one costs nothing.
std::span<Set> distinct_by_size(std::span<Set> sets) {
  const auto rank = [](const Set& set) {
    return std::pair(set.size(), set.entry() ? &set.entry().record() : nullptr);
  };
  std::ranges::sort(sets, {}, rank);
  return {sets.begin(), std::ranges::unique(sets, {}, rank).begin()};
}

auto has(std::string_view member) {
  return [member](const Set& set) { return set.contains(member); };
}

void intersect(std::span<Set> sets, Sink sink) {
  sets = distinct_by_size(sets);
  sets[0].every([&](std::string_view member) {
    return !std::all_of(sets.begin() + 1, sets.end(), has(member)) || sink(member);
  });
}

void subtract(std::span<Set> sets, Sink sink) {
  const Set& from = sets[0];
  std::span<Set> others = distinct_by_size(sets.subspan(1));
  std::size_t total = 0;
  for (const Set& set : others) total += set.size();
  // Against many small sets, one look in their union beats one in each.
  constexpr std::size_t looks_an_addition = 4;
  SetTable merged;
  if (from.size() * others.size() > from.size() + looks_an_addition * total) {
    for (const Set& set : std::exchange(others, {})) {
      set.for_each([&](std::string_view member) { merged.add(member); });
    }
  }
  from.every([&](std::string_view member) {
    return (merged.members.size() > 0 && merged.members.find(member) != nullptr) ||
           std::ranges::any_of(others, has(member)) || sink(member);
  });
}

/// The largest set is never copied.
void unite(std::span<Set> sets, Sink sink) {
  sets = distinct_by_size(sets);
  const Set& largest = sets.back();
  if (!largest.every(sink)) return;
  SetTable seen;
  const auto show_if_new = [&](std::string_view member) {
    return largest.contains(member) || (sets.size() > 2 && !seen.add(member)) || sink(member);
  };
  for (const Set& set : sets.first(sets.size() - 1)) {
    if (!set.every(show_if_new)) return;
  }
}

template <Operation operation>
void reply_with(Call& call) {
  auto sets = sets_at(call, call.args.subspan(1));
  const std::size_t mark = call.reply.mark();
  std::size_t count = 0;
  operation(sets, [&](std::string_view member) {
    call.reply.bulk(member);
    ++count;
    return true;
  });
  call.reply.set_at(mark, count);
}

template <Operation operation, Event event>
void store_result(Call& call) {
  auto sets = sets_at(call, call.args.subspan(2));
  auto result = std::make_unique<SetTable>();
  operation(sets, [&](std::string_view member) { return result->add(member); });
  call.reply.integer(result->members.size());

  const Entry old = call.find(call.key());
  if (result->members.size() > 0) {
    Set set(call.put(old, call.key(), Type::set));
    set.adopt(std::move(result));
    call.changed(set.entry(), event);
  } else if (old) {
    call.erase(old, Event::del);
  }
}

void sintercard(Call& call) {
  const auto keys = static_cast<std::size_t>(
      to_integer_in(call.args[1], 1, INT64_MAX, "ERR numkeys should be greater than 0"));
  if (keys > call.args.size() - 2)
    refuse("ERR Number of keys can't be greater than number of args");
  std::size_t limit = 0;
  for (Options options(call.args, 2 + keys); !options.done();) {
    if (!options.take("limit", 1)) refuse_syntax();
    limit = to_count(options.next(), "ERR LIMIT can't be negative");
  }
  auto sets = sets_at(call, call.args.subspan(2, keys));
  std::size_t count = 0;
  intersect(sets, [&](std::string_view) { return ++count != limit; });
  call.reply.integer(count);
}

constexpr Command commands[] = {
    {"sinter", reply_with<intersect>, at_least(2), all_keys, reads,
     "Return the members that all the sets have."},
    {"sunion", reply_with<unite>, at_least(2), all_keys, reads,
     "Return the members that any of the sets has."},
    {"sdiff", reply_with<subtract>, at_least(2), all_keys, reads,
     "Return the members that only the first set has."},
    {"sinterstore", store_result<intersect, Event::sinterstore>, at_least(3), all_keys, amplifies,
     "Store the intersection of sets."},
    {"sunionstore", store_result<unite, Event::sunionstore>, at_least(3), all_keys, amplifies,
     "Store the union of sets."},
    {"sdiffstore", store_result<subtract, Event::sdiffstore>, at_least(3), all_keys, amplifies,
     "Store the difference of sets."},
    {"sintercard", sintercard, at_least(3), counted_keys(1), reads,
     "Count the members that all the sets have."},
};

}  // namespace

extern const Family set_algebra_family{"set", commands};

}  // namespace mayfly::store
