#include "store/call.h"
#include "store/commands/increments.h"
#include "store/longest_string.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

std::string_view text_of(const Entry& entry) { return entry ? entry.payload() : ""; }

/// Writes `bytes` at `offset`, padding with zeros up to there, and replies with the new length.
void overwrite(Call& call, Entry entry, std::size_t offset, std::string_view bytes, Event event) {
  const std::size_t end = offset + bytes.size();
  // What an earlier, higher limit allowed must still load.
  const bool replayed = call.caller.via == Caller::Via::log;
  if (end > (replayed ? longest_string : call.store().settings.longest_value.load())) {
    refuse("ERR string exceeds maximum allowed size (proto-max-bulk-len)");
  }
  if (!entry) entry = call.create(call.key(), Type::string);
  const std::size_t size = entry.payload().size();
  if (end > size) entry.splice(size, 0, end - size);
  char* const text = entry.writable_payload().data();
  if (offset > size) std::fill(text + size, text + offset, '\0');
  bytes.copy(text + offset, bytes.size());
  call.changed(entry, event);
  call.reply.integer(entry.payload().size());
}

void append(Call& call) {
  const Entry entry = call.find(call.key(), Type::string);
  overwrite(call, entry, text_of(entry).size(), call.args[2], Event::append);
}

void setrange(Call& call) {
  const std::int64_t offset = to_integer(call.args[2]);
  if (offset < 0) refuse("ERR offset is out of range");
  const Entry entry = call.find(call.key(), Type::string);
  if (call.args[3].empty()) return call.reply.integer(text_of(entry).size());
  overwrite(call, entry, static_cast<std::size_t>(offset), call.args[3], Event::setrange);
}

void length(Call& call) { call.reply.integer(text_of(call.find(call.key(), Type::string)).size()); }

void getrange(Call& call) {
  std::int64_t first = to_integer(call.args[2]);
  std::int64_t last = to_integer(call.args[3]);
  const std::string_view text = text_of(call.find(call.key(), Type::string));
  if (first < 0 && first > last) return call.reply.bulk("");
  const std::int64_t size = std::ssize(text);
  if (first < 0) first = std::max<std::int64_t>(first + size, 0);
  if (last < 0) last = std::max<std::int64_t>(last + size, 0);
  last = std::min(last, size - 1);
  if (first > last) return call.reply.bulk("");
  call.reply.bulk({text.begin() + first, text.begin() + last + 1});
}

/// Keeps the deadline.
void replace_number(Call& call, const Entry& found, std::string_view digits, Event event) {
  const Instant deadline = found ? found.deadline() : never;
  call.changed(call.put(found, call.key(), Type::string, digits, deadline), event);
}

void add(Call& call, std::int64_t increment) {
  const Entry found = call.find(call.key(), Type::string);
  const std::int64_t sum = checked_sum(found ? to_integer(found.payload()) : 0, increment);
  replace_number(call, found, resp::NumberText(sum).view(), Event::incrby);
  call.reply.integer(sum);
}

void incr(Call& call) { add(call, 1); }
void decr(Call& call) { add(call, -1); }
void incrby(Call& call) { add(call, to_integer(call.args[2])); }

void decrby(Call& call) {
  const std::int64_t decrement = to_integer(call.args[2]);
  if (decrement == INT64_MIN) refuse("ERR decrement would overflow");
  add(call, -decrement);
}

void incrbyfloat(Call& call) {
  const Entry found = call.find(call.key(), Type::string);
  const std::string sum =
      checked_sum_text(found ? to_long_double(found.payload()) : 0, to_long_double(call.args[2]));
  replace_number(call, found, sum, Event::incrbyfloat);
  call.reply.bulk(sum);
}

constexpr Command commands[] = {
    {"append", append, exactly(3), first_key, grows | fast, "Add to the end of a string."},
    {"setrange", setrange, exactly(4), first_key, amplifies, "Overwrite part of a string."},
    {"strlen", length, exactly(2), first_key, reads | fast, "Return a string's length in bytes."},
    {"getrange", getrange, exactly(4), first_key, reads, "Return part of a string."},
    {"substr", getrange, exactly(4), first_key, reads, "The older name of GETRANGE."},
    {"incr", incr, exactly(2), first_key, grows | fast, "Add one to an integer."},
    {"decr", decr, exactly(2), first_key, grows | fast, "Take one from an integer."},
    {"incrby", incrby, exactly(3), first_key, grows | fast, "Add to an integer."},
    {"decrby", decrby, exactly(3), first_key, grows | fast, "Take from an integer."},
    {"incrbyfloat", incrbyfloat, exactly(3), first_key, grows | fast, "Add to a decimal number."},
};

}  // namespace

extern const Family string_edit_family{"string", commands};

}  // namespace mayfly::store
