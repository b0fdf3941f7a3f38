#include "store/call.h"
#include "store/commands/deadlines.h"

namespace mayfly::store {
namespace {

/// The options of SET, of which GETEX and MSETEX each take some.
struct StringOptions {
  enum class Of : std::uint8_t { set, getex, msetex };
  enum class Condition : std::uint8_t { none, absent, present, equal };
  enum class Lifetime : std::uint8_t { unstated, timed, kept, persistent };

  StringOptions(Options options, Of command) {
    while (!options.done()) {
      const std::string_view word = options.next();
      if (const auto named = time_form_named(word)) {
        if (lifetime == Lifetime::timed && form != *named) refuse_syntax();
        choose(lifetime, Lifetime::timed);
        form = *named;
        amount = options.next();
      } else if (command == Of::getex) {
        if (!is_word(word, "persist")) refuse_syntax();
        choose(lifetime, Lifetime::persistent);
      } else if (is_word(word, "nx")) {
        choose(condition, Condition::absent);
      } else if (is_word(word, "xx")) {
        choose(condition, Condition::present);
      } else if (is_word(word, "keepttl")) {
        choose(lifetime, Lifetime::kept);
      } else if (command == Of::set && is_word(word, "get")) {
        get = true;
      } else if (command == Of::set && is_word(word, "ifeq") && condition == Condition::none) {
        condition = Condition::equal;
        expected = options.next();
      } else {
        refuse_syntax();
      }
    }
  }

  /// An option may be repeated, but not contradicted.
  template <class Choice>
  static void choose(Choice& chosen, Choice choice) {
    if (chosen != Choice{} && chosen != choice) refuse_syntax();
    chosen = choice;
  }

  Instant deadline(const Call& call) const {
    if (lifetime != Lifetime::timed) return never;
    return to_deadline(amount, form, call.now(), call.command.name, 1);
  }

  bool allow(const Entry& found) const {
    if (condition == Condition::none) return true;
    if (condition == Condition::absent) return !found;
    if (!found || condition == Condition::present) return static_cast<bool>(found);
    if (found.type() != Type::string) refuse_type();
    return found.payload() == expected;
  }

  Condition condition = Condition::none;
  Lifetime lifetime = Lifetime::unstated;
  TimeForm form{};
  bool get = false;
  std::string_view amount;
  std::string_view expected;
};

using Lifetime = StringOptions::Lifetime;

void reply_value(Call& call, const Entry& entry) {
  entry ? call.reply.bulk(entry.payload()) : call.reply.null();
}

/// `found` is the lookup of `key`.
void write_string(Call& call, const Entry& found, std::string_view key, std::string_view value,
                  Instant deadline = never, Lifetime lifetime = Lifetime::unstated) {
  const bool keeps = lifetime == Lifetime::kept && found;
  const Entry entry =
      call.put(found, key, Type::string, value, keeps ? found.deadline() : deadline);
  call.changed(entry, Event::set);
  if (deadline != never) call.changed(entry, Event::expire);
}

void get(Call& call) { reply_value(call, call.find(call.key(), Type::string)); }

void set(Call& call) {
  const StringOptions options({call.args, 3}, StringOptions::Of::set);
  const Instant deadline = options.deadline(call);
  const Entry found = options.get ? call.read(call.key(), Type::string) : call.find(call.key());
  const bool allowed = options.allow(found);
  if (options.get) {
    reply_value(call, found);
  } else {
    allowed ? call.reply.ok() : call.reply.null();
  }
  if (!allowed) return;
  if (deadline > call.now()) [[likely]] {
    write_string(call, found, call.key(), call.args[2], deadline, options.lifetime);
  } else if (found) {
    expire_now(call, found);
  }
}

void setnx(Call& call) {
  const Entry found = call.find(call.key());
  if (!found) write_string(call, found, call.key(), call.args[2]);
  call.reply.integer(!found);
}

template <TimeForm form>
void setex(Call& call) {
  const Instant deadline = to_deadline(call.args[2], form, call.now(), call.command.name, 1);
  write_string(call, call.find(call.key()), call.key(), call.args[3], deadline);
  call.reply.ok();
}

void getex(Call& call) {
  const StringOptions options({call.args, 2}, StringOptions::Of::getex);
  const Instant deadline = options.deadline(call);
  const Entry entry = call.read(call.key(), Type::string);
  reply_value(call, entry);
  if (!entry) return;
  if (options.lifetime == Lifetime::timed) change_deadline(call, entry, deadline);
  if (options.lifetime == Lifetime::persistent) remove_deadline(call, entry);
}

void getdel(Call& call) {
  const Entry entry = call.read(call.key(), Type::string);
  reply_value(call, entry);
  if (entry) call.erase(entry, Event::del);
}

void getset(Call& call) {
  const Entry found = call.read(call.key(), Type::string);
  reply_value(call, found);
  write_string(call, found, call.key(), call.args[2]);
}

void delifeq(Call& call) {
  const Entry entry = call.find(call.key(), Type::string);
  const bool equal = entry && entry.payload() == call.args[2];
  if (equal) call.erase(entry, Event::del);
  call.reply.integer(equal);
}

void mget(Call& call) {
  call.reply.array(call.args.size() - 1);
  for (const std::string_view key : call.args.subspan(1)) {
    call.check_reply_size();
    const Entry entry = call.find(key);
    reply_value(call, entry && entry.type() == Type::string ? entry : Entry());
  }
}

Args all_pairs(const Call& call) {
  if (call.args.size() % 2 == 0) refuse_arity(call.command.name);
  return call.args.subspan(1);
}

template <class Test>
bool every_key(Call& call, Args pairs, Test test) {
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (!test(call.find(pairs[i]))) return false;
  }
  return true;
}

void write_pairs(Call& call, Args pairs, Instant deadline = never,
                 Lifetime lifetime = Lifetime::unstated) {
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    write_string(call, call.find(pairs[i]), pairs[i], pairs[i + 1], deadline, lifetime);
  }
}

void mset(Call& call) {
  write_pairs(call, all_pairs(call));
  call.reply.ok();
}

void msetnx(Call& call) {
  const Args pairs = all_pairs(call);
  const bool allowed = every_key(call, pairs, [](const Entry& found) { return !found; });
  if (allowed) write_pairs(call, pairs);
  call.reply.integer(allowed);
}

void msetex(Call& call) {
  const auto count = static_cast<std::size_t>(
      to_integer_in(call.args[1], 1, INT32_MAX, "ERR invalid numkeys value or out of range"));
  if (count * 2 > call.args.size() - 2) refuse_syntax();
  const Args pairs = call.args.subspan(2, count * 2);
  const StringOptions options({call.args, 2 + pairs.size()}, StringOptions::Of::msetex);
  const Instant deadline = options.deadline(call);
  const bool allowed =
      options.condition == StringOptions::Condition::none ||
      every_key(call, pairs, [&](const Entry& found) { return options.allow(found); });
  call.reply.integer(allowed);
  if (!allowed) return;
  if (deadline >= call.now()) return write_pairs(call, pairs, deadline, options.lifetime);
  // A key named twice expires between its two writes, and the log must have it in that order.
  const resp::NumberText millis(unix_millis(deadline));
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    write_pairs(call, pairs.subspan(i, 2), deadline, options.lifetime);
    call.log_as(std::array<std::string_view, 6>{"msetex", "1", pairs[i], pairs[i + 1], "pxat",
                                                millis.view()});
  }
}

constexpr Command commands[] = {
    {"get", get, exactly(2), first_key, reads | fast, "Return a string."},
    {"set", set, at_least(3), first_key, grows | brief,
     "Set a string, with conditions and a deadline."},
    {"setnx", setnx, exactly(3), first_key, grows | fast, "Set a string if its key is absent."},
    {"setex", setex<TimeForm::ex>, exactly(4), first_key, grows | brief,
     "Set a string that expires in so many seconds."},
    {"psetex", setex<TimeForm::px>, exactly(4), first_key, grows | brief,
     "Set a string that expires in so many milliseconds."},
    {"getex", getex, at_least(2), first_key, writes | fast,
     "Return a string, and set or remove its deadline."},
    {"getdel", getdel, exactly(2), first_key, writes | fast, "Return a string and delete its key."},
    {"getset", getset, exactly(3), first_key, grows | fast, "Set a string and return the old one."},
    {"delifeq", delifeq, exactly(3), first_key, writes | fast,
     "Delete a string if it has the given value."},
    {"mget", mget, at_least(2), all_keys, reads | fast | split_listing, "Return several strings."},
    {"mset", mset, at_least(3), keys_with_values, grows | split_ok, "Set several strings at once."},
    {"msetnx", msetnx, at_least(3), keys_with_values, grows,
     "Set several strings if all of their keys are absent."},
    {"msetex", msetex, at_least(4), counted_keys(1, 2), grows,
     "Set several strings, with a condition and a deadline."},
};

}  // namespace

extern const Family string_family{"string", commands};

}  // namespace mayfly::store
