#include <absl/container/inlined_vector.h>

#include "store/commands/lists.h"
#include "store/commands/members.h"
#include "store/commands/multi_pop.h"

/// Pushing, popping and moving at the ends of lists, with and without blocking.
namespace mayfly::store {
namespace {

using enum ListEnd;

Event push_event(ListEnd end) { return end == left ? Event::lpush : Event::rpush; }
Event pop_event(ListEnd end) { return end == left ? Event::lpop : Event::rpop; }

ListEnd to_end(std::string_view word) {
  if (is_word(word, "left")) return left;
  if (!is_word(word, "right")) refuse_syntax();
  return right;
}

void push_onto(Call& call, Entry entry, ListEnd end) {
  List list(entry);
  list.push_each(end, call.args.subspan(2));
  call.changed(entry, push_event(end));
  call.reply.integer(list.size());
}

template <ListEnd end>
void push(Call& call) {
  const Entry entry = call.find(call.key(), Type::list);
  push_onto(call, or_created(call, entry, call.key(), Type::list), end);
}

template <ListEnd end>
void push_if_present(Call& call) {
  const Entry entry = call.find(call.key(), Type::list);
  entry ? push_onto(call, entry, end) : call.reply.integer(0);
}

/// In place of a count: one element, which is not put in an array.
constexpr std::size_t bare = SIZE_MAX;

void pop_from(Call& call, Entry entry, ListEnd end, std::size_t most) {
  List list(entry);
  const std::size_t count = most == bare ? 1 : std::min(most, list.size());
  if (most != bare) call.reply.array(count);
  if (count == 0) return;
  reply_elements(call, list, end, 0, count);
  list.pop(end, count);
  list_shrank(call, entry, pop_event(end));
}

template <ListEnd end>
void pop(Call& call) {
  if (call.args.size() > 3) refuse_arity(call.command.name);
  const std::size_t most = call.args.size() == 3 ? to_count(call.args[2]) : bare;
  const Entry entry = call.find(call.key(), Type::list);
  if (entry) return pop_from(call, entry, end, most);
  most == bare ? call.reply.null() : call.reply.null_array();
}

/// Pops from the first of the keys that exists. With a timeout, waits for one to.
void pop_from_first(Call& call, Args keys, ListEnd end, std::size_t most,
                    std::optional<Instant> timeout) {
  for (const std::string_view key : keys) {
    const Entry entry = call.find(key, Type::list);
    if (!entry) continue;
    call.reply.array(2);
    call.reply.bulk(key);
    return pop_from(call, entry, end, most);
  }
  if (!timeout || !call.block({keys, Type::list, *timeout})) call.reply.null_array();
}

template <ListEnd end>
void blocking_pop(Call& call) {
  pop_from_first(call, call.args.subspan(1, call.args.size() - 2), end, bare,
                 to_timeout(call.args.back(), call.now()));
}

void lmpop(Call& call) {
  const MultiPop pop(call.args, 1, "left", "right");
  pop_from_first(call, pop.keys, pop.from_front ? left : right, pop.count, std::nullopt);
}

void blmpop(Call& call) {
  const MultiPop pop(call.args, 2, "left", "right");
  pop_from_first(call, pop.keys, pop.from_front ? left : right, pop.count,
                 to_timeout(call.args[1], call.now()));
}

/// A command that `may_block` has its timeout last.
void move(Call& call, ListEnd from, ListEnd to) {
  const bool waits = call.command.is(may_block);
  const Instant timeout = waits ? to_timeout(call.args.back(), call.now()) : never;
  Entry source = call.find(call.key(), Type::list);
  if (!source) {
    if (!waits || !call.block({call.args.subspan(1, 1), Type::list, timeout})) call.reply.null();
    return;
  }
  Entry other = or_created(call, call.find(call.args[2], Type::list), call.args[2], Type::list);
  Entry& target = call.args[2] == call.key() ? source : other;

  absl::InlinedVector<char, 256> held;
  List(source).read(from, 0, 1,
                    [&](std::string_view text) { held.assign(text.begin(), text.end()); });
  const std::string_view text(held.data(), held.size());
  List(source).pop(from, 1);
  List(target).push(to, text);
  call.changed(target, push_event(to));
  list_shrank(call, source, pop_event(from));
  call.reply.bulk(text);
}

void lmove(Call& call) { move(call, to_end(call.args[3]), to_end(call.args[4])); }
void rpoplpush(Call& call) { move(call, right, left); }

constexpr Command commands[] = {
    {"lpush", push<left>, at_least(3), first_key, grows | fast, "Add elements at a list's head."},
    {"rpush", push<right>, at_least(3), first_key, grows | fast, "Add elements at a list's tail."},
    {"lpushx", push_if_present<left>, at_least(3), first_key, grows | fast,
     "Add elements at the head of a list that exists."},
    {"rpushx", push_if_present<right>, at_least(3), first_key, grows | fast,
     "Add elements at the tail of a list that exists."},
    {"lpop", pop<left>, at_least(2), first_key, writes | fast, "Take elements from a list's head."},
    {"rpop", pop<right>, at_least(2), first_key, writes | fast,
     "Take elements from a list's tail."},
    {"blpop", blocking_pop<left>, at_least(3), all_keys_but_last, writes | may_block,
     "Take the head of the first list that has one, or wait for one."},
    {"brpop", blocking_pop<right>, at_least(3), all_keys_but_last, writes | may_block,
     "Take the tail of the first list that has one, or wait for one."},
    {"lmpop", lmpop, at_least(4), counted_keys(1), writes,
     "Take elements from the first list that has any."},
    {"blmpop", blmpop, at_least(5), counted_keys(2), writes | may_block,
     "Take elements from the first list that has any, or wait for some."},
    {"lmove", lmove, exactly(5), two_keys, grows, "Move an element from one list to another."},
    {"blmove", lmove, exactly(6), two_keys, grows | may_block,
     "Move an element from one list to another, or wait for one."},
    {"rpoplpush", rpoplpush, exactly(3), two_keys, grows,
     "Move the tail of one list to the head of another."},
    {"brpoplpush", rpoplpush, exactly(4), two_keys, grows | may_block,
     "Move the tail of one list to the head of another, or wait for one."},
};

}  // namespace

extern const Family list_ends_family{"list", commands};

}  // namespace mayfly::store
