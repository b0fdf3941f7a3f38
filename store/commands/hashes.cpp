#include "store/commands/hashes.h"

#include "store/commands/increments.h"
#include "store/commands/random_picks.h"
#include "store/commands/scanning.h"

namespace mayfly::store {
namespace {

Hash hash_for_field(Call& call) { return hash_for(call, call.args.subspan(2, 1)); }
Hash hash_for_fields(Call& call) { return hash_for(call, call.args.subspan(2)); }

/// Returns how many fields are new.
std::size_t set_fields(Call& call) {
  if (call.args.size() % 2 != 0) refuse_arity(call.command.name);
  Hash hash = writable(call, hash_for(call, call.args.subspan(2), 2));
  std::size_t added = 0;
  for (std::size_t i = 2; i < call.args.size(); i += 2) {
    added += hash.set(call.args[i], call.args[i + 1]);
  }
  call.changed(hash.entry(), Event::hset);
  return added;
}

void hset(Call& call) { call.reply.integer(set_fields(call)); }

void hmset(Call& call) {
  set_fields(call);
  call.reply.ok();
}

/// Sets the field that the command names, which keeps any deadline.
void update_field(Call& call, const Hash& found, std::string_view value, Event event) {
  Hash hash = writable(call, found);
  hash.set(call.args[2], value, Hash::keep_deadline);
  call.changed(hash.entry(), event);
}

void hsetnx(Call& call) {
  const Hash hash = hash_for_field(call);
  const bool absent = !hash.find(call.args[2]);
  if (absent) update_field(call, hash, call.args[3], Event::hset);
  call.reply.integer(absent);
}

void hincrby(Call& call) {
  const std::int64_t increment = to_integer(call.args[3]);
  const Hash hash = hash_for_field(call);
  const auto field = hash.find(call.args[2]);
  const std::int64_t sum = checked_sum(
      field ? to_integer(field->value.view(), "ERR hash value is not an integer") : 0, increment);
  update_field(call, hash, resp::NumberText(sum).view(), Event::hincrby);
  call.reply.integer(sum);
}

void hincrbyfloat(Call& call) {
  const long double increment = to_long_double(call.args[3]);
  if (!std::isfinite(increment)) refuse("ERR value is NaN or Infinity");
  const Hash hash = hash_for_field(call);
  const auto field = hash.find(call.args[2]);
  const std::string sum = checked_sum_text(
      field ? to_long_double(field->value.view(), "ERR hash value is not a float") : 0, increment);
  update_field(call, hash, sum, Event::hincrbyfloat);
  call.reply.bulk(sum);
}

void hdel(Call& call) { remove_members(call, hash_for_fields(call), Event::hdel); }
void hget(Call& call) { reply_value(call, hash_for_field(call).find(call.args[2])); }
void hlen(Call& call) { call.reply.integer(hash_for(call, {}).size_at(call.now())); }
void hexists(Call& call) {
  call.reply.integer(hash_for_field(call).find(call.args[2]).has_value());
}

void hmget(Call& call) {
  const Hash hash = hash_for_fields(call);
  call.reply.array(call.args.size() - 2);
  for (const std::string_view name : call.args.subspan(2)) {
    reply_value(call, hash.find(name));
    call.check_reply_size();
  }
}

void hstrlen(Call& call) {
  const auto field = hash_for_field(call).find(call.args[2]);
  call.reply.integer(field ? field->value.view().size() : 0);
}

template <bool names, bool values>
void list_fields(Call& call) {
  const Hash hash = whole_hash(call);
  (names && values) ? call.reply.map(hash.size()) : call.reply.array(hash.size());
  hash.for_each([&](std::string_view name, std::string_view value, Instant) {
    if (names) call.reply.bulk(name);
    if (values) call.reply.bulk(value);
  });
}

void hrandfield(Call& call) {
  if (call.args.size() == 2) {
    const Hash hash = whole_hash(call);
    if (!hash.entry()) return call.reply.null();
    return hash.random([&](std::string_view name, auto...) { call.reply.bulk(name); });
  }
  const RandomPicks picks(call.args, "withvalues");
  picks.reply(call, whole_hash(call), [&](std::string_view name, std::string_view value, Instant) {
    call.reply.bulk(name);
    if (picks.paired()) call.reply.bulk(value);
  });
}

void hscan(Call& call) {
  const std::uint64_t cursor = to_cursor(call.args[2]);
  const Hash hash = hash_for(call, {});
  ScanReply reply(call);
  if (!hash.entry()) return reply.finish(0);
  const ScanOptions options(call.args, Type::hash);
  reply.finish(hash.scan(cursor, options.count, [&](auto name, auto value, Instant deadline) {
    if (deadline < call.now() || !options.matches(name)) return;
    reply.add(name);
    if (!options.names_only) reply.add(value);
  }));
}

constexpr Command commands[] = {
    {"hset", hset, at_least(4), first_key, grows | fast, "Set fields, and count the new ones."},
    {"hmset", hmset, at_least(4), first_key, grows | fast, "Set fields."},
    {"hsetnx", hsetnx, exactly(4), first_key, grows | fast, "Set a field if it is absent."},
    {"hincrby", hincrby, exactly(4), first_key, grows | fast, "Add an integer to a field."},
    {"hincrbyfloat", hincrbyfloat, exactly(4), first_key, grows | fast, "Add a number to a field."},
    {"hdel", hdel, at_least(3), first_key, writes | fast, "Remove fields."},
    {"hget", hget, exactly(3), first_key, reads | fast, "Return a field's value."},
    {"hmget", hmget, at_least(3), first_key, reads | fast, "Return the values of several fields."},
    {"hlen", hlen, exactly(2), first_key, reads | fast, "Count the fields of a hash."},
    {"hexists", hexists, exactly(3), first_key, reads | fast, "Say whether a field exists."},
    {"hstrlen", hstrlen, exactly(3), first_key, reads | fast,
     "Return the length of a field's value."},
    {"hgetall", list_fields<true, true>, exactly(2), first_key, reads,
     "Return every field with its value."},
    {"hkeys", list_fields<true, false>, exactly(2), first_key, reads, "Return every field's name."},
    {"hvals", list_fields<false, true>, exactly(2), first_key, reads,
     "Return every field's value."},
    {"hrandfield", hrandfield, at_least(2), first_key, reads, "Return random fields."},
    {"hscan", hscan, at_least(3), first_key, reads, "Walk a hash's fields, a few at a time.",
     cursor_of_one_value},
};

}  // namespace

extern const Family hash_family{"hash", commands};

}  // namespace mayfly::store
