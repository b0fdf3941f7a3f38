#include "store/call.h"

namespace mayfly::store {
namespace {

template <class Test>
void count_keys(Call& call, Test test) {
  call.reply.integer(std::count_if(call.args.begin() + 1, call.args.end(), test));
}

void del(Call& call) {
  count_keys(call, [&](std::string_view key) {
    const Entry entry = call.find(key);
    if (entry) call.erase(entry, Event::del);
    return static_cast<bool>(entry);
  });
}

void exists(Call& call) {
  count_keys(
      call, [&](std::string_view key) { return static_cast<bool>(call.peek(key, Sight::glance)); });
}

void touch(Call& call) {
  count_keys(
      call, [&](std::string_view key) { return static_cast<bool>(call.find(key, Sight::glance)); });
}

void type(Call& call) {
  const Entry entry = call.peek(call.key(), Sight::glance);
  call.reply.status(entry ? name_of(entry.type()) : "none");
}

/// For a key whose change is reported apart from its removal.
void discard(const Entry& entry) { entry.keyspace().erase(&entry.record(), entry.hash()); }

struct Destination {
  Db db;
  std::string_view key;
  bool replace;
};

/// Gives another key the value and deadline of `source`, which stays unless there is a `departure`.
/// Returns false if the destination is taken.
bool transfer(Call& call, Entry source, const Destination& to, std::optional<Event> departure,
              Event arrival) {
  if (const Entry taken = call.workspace.find(to.db, to.key)) {
    if (!to.replace) return false;
    call.workspace.feeder().overwriting(taken);
    discard(taken);
  }
  const std::string_view payload = source.payload();
  Entry target =
      call.workspace.create(to.db, to.key, source.type(), payload.size(), source.deadline());
  payload.copy(target.writable_payload().data(), payload.size());
  // Reported while the source is whole, so that the hook can read its value.
  if (departure) call.changed(source, *departure);
  if (source.box() != nullptr) {
    target.set_box(departure ? source.take_box() : source.box()->clone());
  }
  if (departure) discard(source);
  call.changed(target, arrival);
  return true;
}

bool rename_key(Call& call, bool replace) {
  const Entry source = call.find(call.key());
  if (!source) refuse("ERR no such key");
  return call.key() != call.args[2] && transfer(call, source, {call.db(), call.args[2], replace},
                                                Event::rename_from, Event::rename_to);
}

void rename(Call& call) {
  rename_key(call, true);
  call.reply.ok();
}

void renamenx(Call& call) { call.reply.integer(rename_key(call, false)); }

void refuse_same_place(const Call& call, const Destination& to) {
  if (to.db == call.db() && to.key == call.key()) {
    refuse("ERR source and destination objects are the same");
  }
}

void copy(Call& call) {
  Destination to{call.db(), call.args[2], false};
  for (Options options(call.args, 3); !options.done();) {
    if (options.take("replace")) {
      to.replace = true;
    } else if (options.take("db", 1)) {
      to.db = to_db(options.next());
    } else {
      refuse_syntax();
    }
  }
  refuse_same_place(call, to);
  const Entry source = call.peek(call.key());
  call.reply.integer(source && transfer(call, source, to, std::nullopt, Event::copy_to));
}

void move(Call& call) {
  const Destination to{to_db(call.args[2]), call.key(), false};
  refuse_same_place(call, to);
  const Entry source = call.find(call.key());
  call.reply.integer(source && transfer(call, source, to, Event::move_from, Event::move_to));
}

constexpr Command commands[] = {
    {"del", del, at_least(2), all_keys, writes | split_summing, "Delete keys.",
     "A large value is freed in the background, as with UNLINK."},
    {"unlink", del, at_least(2), all_keys, writes | fast | split_summing, "The same as DEL."},
    {"exists", exists, at_least(2), all_keys, reads | fast | split_summing,
     "Count the given keys that exist."},
    {"touch", touch, at_least(2), all_keys, reads | fast | split_summing,
     "Mark keys as used, and count those that exist."},
    {"type", type, exactly(2), first_key, reads | fast, "Return the type of a key's value."},
    {"rename", rename, exactly(3), two_keys, writes, "Rename a key, replacing any of that name."},
    {"renamenx", renamenx, exactly(3), two_keys, writes | fast,
     "Rename a key if the new name is free."},
    {"copy", copy, at_least(3), two_keys, amplifies,
     "Copy a key's value and deadline to another key."},
    {"move", move, exactly(3), first_key, writes | fast, "Move a key to another database."},
};

}  // namespace

extern const Family key_family{"generic", commands};

}  // namespace mayfly::store
