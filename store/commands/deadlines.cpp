#include "store/commands/deadlines.h"

#include "store/commands/expiry_condition.h"

namespace mayfly::store {
namespace {

template <TimeForm form>
void expire(Call& call) {
  const auto condition = ExpiryCondition::parse(call.args.subspan(3));
  const Instant deadline =
      to_deadline(call.args[2], form, call.now(), call.command.name, INT64_MIN);

  const Entry entry = call.find(call.key(), deadline > call.now() ? Sight::part : Sight::whole);
  const bool allowed = entry && condition.allows(entry.deadline(), deadline);
  if (allowed) change_deadline(call, entry, deadline);
  call.reply.integer(allowed);
}

template <TimeForm form>
void report_deadline(Call& call) {
  const Entry entry = call.peek(call.key(), Sight::glance);
  if (!entry) return call.reply.integer(-2);
  if (entry.deadline() == never) return call.reply.integer(-1);
  call.reply.integer(in_form(entry.deadline(), form, call.now()));
}

void persist(Call& call) {
  const Entry entry = call.find(call.key(), Sight::part);
  call.reply.integer(entry && remove_deadline(call, entry));
}

constexpr Command commands[] = {
    {"expire", expire<TimeForm::ex>, at_least(3), first_key, writes | fast,
     "Make a key expire in so many seconds."},
    {"pexpire", expire<TimeForm::px>, at_least(3), first_key, writes | fast,
     "Make a key expire in so many milliseconds."},
    {"expireat", expire<TimeForm::exat>, at_least(3), first_key, writes | fast,
     "Make a key expire at a Unix time in seconds."},
    {"pexpireat", expire<TimeForm::pxat>, at_least(3), first_key, writes | fast,
     "Make a key expire at a Unix time in milliseconds.",
     "The latest deadline is 2^63 - 2, here and in every command that sets one."},
    {"ttl", report_deadline<TimeForm::ex>, exactly(2), first_key, reads | fast,
     "Return the seconds that a key has left."},
    {"pttl", report_deadline<TimeForm::px>, exactly(2), first_key, reads | fast,
     "Return the milliseconds that a key has left."},
    {"expiretime", report_deadline<TimeForm::exat>, exactly(2), first_key, reads | fast,
     "Return a key's deadline as a Unix time in seconds."},
    {"pexpiretime", report_deadline<TimeForm::pxat>, exactly(2), first_key, reads | fast,
     "Return a key's deadline as a Unix time in milliseconds."},
    {"persist", persist, exactly(2), first_key, writes | fast, "Remove a key's deadline."},
};

}  // namespace

void expire_now(Call& call, const Entry& entry) {
  call.workspace.counters().add(Count::expired_keys);
  call.erase(entry, Event::expired);
}

void change_deadline(Call& call, Entry entry, Instant deadline) {
  if (deadline <= call.now()) return expire_now(call, entry);
  entry.set_deadline(deadline);
  call.changed(entry, Event::expire);
}

bool remove_deadline(Call& call, Entry entry) {
  if (entry.deadline() == never) return false;
  entry.set_deadline(never);
  call.changed(entry, Event::persist);
  return true;
}

extern const Family deadline_family{"generic", commands};

}  // namespace mayfly::store
