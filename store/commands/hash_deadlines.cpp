#include "store/commands/expiry_condition.h"
#include "store/commands/hashes.h"

/// The commands that end in FIELDS and a count.
namespace mayfly::store {
namespace {

// What is replied for each field.
constexpr int no_field = -2;
constexpr int no_deadline = -1;
constexpr int declined = 0;
constexpr int applied = 1;
constexpr int removed = 2;

constexpr std::string_view bad_count =
    "ERR numfields should be greater than 0 and match the provided number of fields";

/// The arguments after the count at `count_at`, which are `width` to a field.
Args counted_fields(Args args, std::size_t count_at, std::size_t width = 1,
                    std::string_view error = bad_count) {
  const auto count = static_cast<std::size_t>(to_integer(args[count_at]));
  const Args fields = args.subspan(count_at + 1);
  if (count == 0 || count != fields.size() / width || fields.size() % width != 0) refuse(error);
  return fields;
}

/// The options that run from `first` to the word FIELDS.
Args options_from(Args args, std::size_t first) {
  for (std::size_t i = first; i + 1 < args.size(); ++i) {
    if (is_word(args[i], "fields")) return args.subspan(first, i - first);
  }
  refuse(bad_count);
}

/// What HGETEX and HSETEX are told to do with deadlines.
class DeadlineOption {
 public:
  /// Takes EX or one of its kin, or else `bare_word`, which has no amount. Refuses anything else.
  void take(Options& options, std::string_view bare_word) {
    if (!form_ && options.take(bare_word)) {
      bare_ = true;
      return;
    }
    const auto form = time_form_named(options.next());
    if (!form || bare_ || (form_ && form_ != form)) refuse_syntax();
    form_ = form;
    amount_ = options.next();
  }

  bool bare() const { return bare_; }
  /// `never` if none was given.
  Instant deadline(const Call& call) const {
    return form_ ? to_deadline(amount_, *form_, call.now(), call.command.name, 0) : never;
  }

 private:
  std::optional<TimeForm> form_;
  std::string_view amount_;
  bool bare_ = false;
};

/// Gives fields one deadline, or takes theirs away if it is `never`.
class Retiming {
 public:
  Retiming(Call& call, Hash& hash, Instant deadline)
      : call_(call), hash_(hash), deadline_(deadline) {}

  /// Returns the reply for a field whose deadline is `current`.
  int apply(std::string_view name, std::string_view value, Instant current) {
    if (deadline_ == never && current == never) return no_deadline;
    changed_ = true;
    if (!past()) {
      hash_.set_deadline(name, deadline_);
      return applied;
    }
    call_.workspace.feeder().field_expired(hash_.entry(), name, value, call_.now());
    if (hash_.remove(name)) call_.workspace.counters().add(Count::expired_fields);
    return removed;
  }

  void report() const {
    if (!changed_) return;
    if (past()) return report_removal(call_, hash_, Event::hexpired);
    call_.changed(hash_.entry(), deadline_ == never ? Event::hpersist : Event::hexpire);
  }

  bool past() const { return deadline_ <= call_.now(); }

 private:
  Call& call_;
  Hash& hash_;
  Instant deadline_;
  bool changed_ = false;
};

void retime(Call& call, Args names, Instant deadline, const ExpiryCondition& condition) {
  Hash hash = hash_for(call, names);
  Retiming retiming(call, hash, deadline);
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    int outcome = no_field;
    if (const auto field = hash.find(name)) {
      const bool allowed = condition.allows(field->deadline, deadline);
      outcome = allowed ? retiming.apply(name, field->value.view(), field->deadline) : declined;
    }
    call.reply.integer(outcome);
  }
  retiming.report();
}

template <TimeForm form>
void hexpire(Call& call) {
  const Args words = options_from(call.args, 3);
  const auto condition = ExpiryCondition::parse(words);
  const Args names = counted_fields(call.args, 4 + words.size());
  retime(call, names, to_deadline(call.args[2], form, call.now(), call.command.name, 0), condition);
}

void hpersist(Call& call) { retime(call, counted_fields(call.args, 3), never, {}); }

template <TimeForm form>
void httl(Call& call) {
  const Args names = counted_fields(call.args, 3, 1, "ERR syntax error");
  const Hash hash = hash_for(call, names);
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    const auto field = hash.find(name);
    if (field && field->deadline != never) {
      call.reply.integer(in_form(field->deadline, form, call.now()));
    } else {
      call.reply.integer(field ? no_deadline : no_field);
    }
  }
}

void hgetdel(Call& call) {
  const Args names = counted_fields(call.args, 3);
  Hash hash = hash_for(call, names);
  const std::size_t size = hash.size();
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    reply_value(call, hash.find(name));
    hash.remove(name);
  }
  if (hash.size() < size) report_removal(call, hash, Event::hdel);
}

void hgetex(Call& call) {
  const Args words = options_from(call.args, 2);
  DeadlineOption option;
  for (Options options(words, 0); !options.done();) option.take(options, "persist");
  const Args names = counted_fields(call.args, 3 + words.size());
  Hash hash = hash_for(call, call.read(call.key(), Type::hash, Sight::part), names);
  Retiming retiming(call, hash, option.deadline(call));

  // A name that is repeated can make the reply far larger than the hash, and so be refused.
  // That has to come before any change, except a removal, after which it has no value to repeat.
  call.reply.array(names.size());
  for (const std::string_view name : names) {
    const auto field = hash.find(name);
    reply_value(call, field);
    if (!retiming.past()) {
      call.check_reply_size();
    } else if (field) {
      retiming.apply(name, field->value.view(), field->deadline);
    }
  }
  for (const std::string_view name : words.empty() ? Args() : names) {
    if (const auto field = hash.find(name)) {
      retiming.apply(name, field->value.view(), field->deadline);
    }
  }
  retiming.report();
}

/// A pair of options like NX and XX.
class Presence {
 public:
  bool take(Options& options, std::string_view if_absent, std::string_view if_present) {
    const bool absent = options.take(if_absent);
    if (!absent && !options.take(if_present)) return false;
    if (!allows(!absent)) refuse_syntax();
    wanted_ = !absent;
    return true;
  }
  bool given() const { return wanted_.has_value(); }
  bool allows(bool present) const { return wanted_.value_or(present) == present; }

 private:
  std::optional<bool> wanted_;
};

void hsetex(Call& call) {
  const Args words = options_from(call.args, 2);
  DeadlineOption option;
  Presence of_key;
  Presence of_fields;
  for (Options options(words, 0); !options.done();) {
    if (of_key.take(options, "nx", "xx") || of_fields.take(options, "fnx", "fxx")) continue;
    option.take(options, "keepttl");
  }
  const Args pairs = counted_fields(call.args, 3 + words.size(), 2);
  Hash hash = hash_for(call, pairs, 2);
  if (!of_key.allows(static_cast<bool>(hash.entry()))) return call.reply.integer(declined);
  const Instant deadline = option.deadline(call);
  for (std::size_t i = 0; of_fields.given() && i < pairs.size(); i += 2) {
    if (!of_fields.allows(hash.find(pairs[i]).has_value())) return call.reply.integer(declined);
  }

  hash = writable(call, hash);
  Retiming retiming(call, hash, deadline);
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (retiming.past()) {
      retiming.apply(pairs[i], pairs[i + 1], never);
    } else {
      hash.set(pairs[i], pairs[i + 1],
               option.bare() ? Hash::keep_deadline : std::optional(deadline));
    }
  }
  call.changed(hash.entry(), Event::hset);
  if (deadline != never) call.changed(hash.entry(), Event::hexpire);
  retiming.report();
  call.reply.integer(applied);
}

constexpr Command commands[] = {
    {"hexpire", hexpire<TimeForm::ex>, at_least(6), first_key, grows | fast,
     "Give fields a lifetime in seconds."},
    {"hpexpire", hexpire<TimeForm::px>, at_least(6), first_key, grows | fast,
     "Give fields a lifetime in milliseconds."},
    {"hexpireat", hexpire<TimeForm::exat>, at_least(6), first_key, grows | fast,
     "Give fields a deadline in Unix seconds."},
    {"hpexpireat", hexpire<TimeForm::pxat>, at_least(6), first_key, grows | fast,
     "Give fields a deadline in Unix milliseconds."},
    {"hpersist", hpersist, at_least(5), first_key, writes | fast, "Remove fields' deadlines."},
    {"httl", httl<TimeForm::ex>, at_least(5), first_key, reads | fast,
     "Return the seconds that fields have left."},
    {"hpttl", httl<TimeForm::px>, at_least(5), first_key, reads | fast,
     "Return the milliseconds that fields have left."},
    {"hexpiretime", httl<TimeForm::exat>, at_least(5), first_key, reads | fast,
     "Return fields' deadlines in Unix seconds."},
    {"hpexpiretime", httl<TimeForm::pxat>, at_least(5), first_key, reads | fast,
     "Return fields' deadlines in Unix milliseconds."},
    {"hgetdel", hgetdel, at_least(5), first_key, writes | fast, "Return fields and remove them."},
    {"hgetex", hgetex, at_least(5), first_key, writes | fast,
     "Return fields and change their deadlines."},
    {"hsetex", hsetex, at_least(6), first_key, grows | fast,
     "Set fields, with conditions and a deadline."},
};

}  // namespace

extern const Family hash_deadline_family{"hash", commands};

}  // namespace mayfly::store
