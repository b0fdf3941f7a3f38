#include <fmt/format.h>

#include "store/commands/stream_access.h"
#include "store/feeds/retention.h"

/// Acknowledging, listing and claiming the entries that a group has pending.
namespace mayfly::store {
namespace {

using Consumer = ConsumerGroup::Consumer;
using Delivery = ConsumerGroup::Delivery;

void xack(Call& call) {
  const Entry entry = call.read(call.key(), Type::stream);
  ConsumerGroup* const group = entry ? entry.box<Stream>()->group(call.args[2]) : nullptr;
  if (group == nullptr) return call.reply.integer(0);
  std::size_t count = 0;
  const StreamIds ids = to_ids(call.args.subspan(3));
  for (const StreamId id : ids) count += group->acknowledge(id);
  if (count > 0) {
    release_acknowledged(*entry.box<Stream>(), ids);
    call.changed_quietly(entry);
  }
  call.reply.integer(count);
}

void summarise_pending(Call& call) {
  const ConsumerGroup& group = *GroupAccess(call, call.key(), call.args[2]).group;
  call.reply.array(4);
  call.reply.integer(group.pending().size());
  if (group.pending().empty()) {
    call.reply.null();
    call.reply.null();
    return call.reply.null_array();
  }
  reply_id(call, group.pending().begin()->first);
  reply_id(call, group.pending().rbegin()->first);
  const std::size_t mark = call.reply.mark();
  std::size_t owners = 0;
  for (const auto& [name, consumer] : group.consumers()) {
    if (consumer.pending.empty()) continue;
    call.reply.array(2);
    call.reply.bulk(name);
    call.reply.bulk(resp::NumberText(std::int64_t{std::ssize(consumer.pending)}).view());
    ++owners;
  }
  call.reply.array_at(mark, owners);
}

void list_pending(Call& call) {
  if (call.args.size() < 6 || call.args.size() > 9) refuse_syntax();
  Options options(call.args, 3);
  const std::int64_t least_idle = options.take("idle") ? to_integer(options.next()) : 0;
  const Args rest = options.rest();
  if (rest.size() < 3) refuse_syntax();
  const std::size_t most = to_clamped(rest[2]);
  const StreamId low = to_low_end(rest[0]);
  const StreamId high = to_high_end(rest[1]);
  ConsumerGroup& group = *GroupAccess(call, call.key(), call.args[2]).group;

  const std::size_t mark = call.reply.mark();
  std::size_t shown = 0;
  const auto show = [&](StreamId id, const Delivery& delivery) {
    if (id > high || shown == most) return false;
    const std::int64_t idle = millis_since(delivery.time, call.now());
    if (idle < least_idle) return true;
    call.reply.array(4);
    reply_id(call, id);
    call.reply.bulk(delivery.owner->name);
    call.reply.integer(idle);
    call.reply.integer(delivery.count);
    call.check_reply_size();
    ++shown;
    return true;
  };
  if (rest.size() == 3) {
    auto next = group.pending().lower_bound(low);
    while (next != group.pending().end() && show(next->first, next->second)) ++next;
  } else if (const Consumer* const consumer = group.consumer(rest[3])) {
    auto next = consumer->pending.lower_bound(low);
    while (next != consumer->pending.end() && show(*next, *group.delivery_of(*next))) ++next;
  }
  call.reply.array_at(mark, shown);
}

void xpending(Call& call) { call.args.size() == 3 ? summarise_pending(call) : list_pending(call); }

/// How XCLAIM and XAUTOCLAIM take entries over.
struct Claim {
  enum class Outcome : std::uint8_t { claimed, passed_over, deleted };

  /// Replies with the entry if it is claimed. One that has left the stream stops being pending.
  Outcome attempt(Call& call, const GroupAccess& access, Consumer& consumer, StreamId id) const {
    const auto entry = access.stream->entries.find(id);
    if (!entry) {
      access.group->acknowledge(id);
      return Outcome::deleted;
    }
    const Delivery* const before = access.group->delivery_of(id);
    if (before == nullptr ? !force : millis_since(before->time, call.now()) < least_idle) {
      return Outcome::passed_over;
    }
    const std::uint64_t counted = (before == nullptr ? 1 : before->count) + (just_id ? 0 : 1);
    access.group->record(
        id, {&consumer, time, deliveries < 0 ? counted : static_cast<std::uint64_t>(deliveries)});
    consumer.active = call.now();
    just_id ? reply_id(call, id) : reply_entry(call, *entry);
    return Outcome::claimed;
  }

  std::int64_t least_idle;
  Instant time;
  /// If negative, the count goes on from where it was.
  std::int64_t deliveries = -1;
  bool just_id = false;
  bool force = false;
};

/// Returns the ID that LASTID gives.
StreamId read_claim_options(Options options, Instant now, Claim& claim) {
  const auto number = [&options](std::string_view name) {
    return to_integer(options.next(),
                      fmt::format("ERR Invalid {} option argument for XCLAIM", name));
  };
  const auto past_or_now = [now](std::int64_t millis) {
    return millis < 0 ? now : std::min(now, Instant(Millis(millis)));
  };
  StreamId last_id;
  while (!options.done()) {
    if (options.take("force")) {
      claim.force = true;
    } else if (options.take("justid")) {
      claim.just_id = true;
    } else if (options.take("idle", 1)) {
      claim.time = past_or_now(unix_millis(now) - std::max<std::int64_t>(number("IDLE"), 0));
    } else if (options.take("time", 1)) {
      claim.time = past_or_now(number("TIME"));
    } else if (options.take("retrycount", 1)) {
      claim.deliveries = number("RETRYCOUNT");
    } else if (options.take("lastid", 1)) {
      last_id = to_id(options.next());
    } else {
      refuse(fmt::format("ERR Unrecognized XCLAIM option '{}'", options.next()));
    }
  }
  return last_id;
}

void xclaim(Call& call) {
  const GroupAccess access(call, call.key(), call.args[2]);
  Claim claim{to_integer(call.args[4], "ERR Invalid min-idle-time argument for XCLAIM"),
              call.now()};
  StreamIds ids;
  for (const std::string_view text : call.args.subspan(5)) {
    const auto id = parse_id(text);
    if (!id) break;
    ids.push_back(*id);
  }
  const StreamId last_id = read_claim_options({call.args, 5 + ids.size()}, call.now(), claim);

  Consumer& consumer = access.attend(call, call.args[3]);
  const StreamId read_before = access.group->last_delivered;
  access.group->last_delivered = std::max(read_before, last_id);
  const std::size_t mark = call.reply.mark();
  std::size_t claimed = 0;
  for (const StreamId id : ids) {
    claimed += claim.attempt(call, access, consumer, id) == Claim::Outcome::claimed;
  }
  if (last_id > read_before) release_acknowledged(*access.stream, read_before, last_id);
  call.check_reply_size();
  call.reply.array_at(mark, claimed);
}

void xautoclaim(Call& call) {
  Claim claim{to_integer(call.args[4], "ERR Invalid min-idle-time argument for XAUTOCLAIM"),
              call.now()};
  const StreamId low = to_low_end(call.args[5]);
  std::int64_t most = 100;
  for (Options options(call.args, 6); !options.done();) {
    if (options.take("count", 1)) {
      most = to_integer_in(options.next(), 1, INT64_MAX / 16, "ERR COUNT must be > 0");
    } else if (options.take("justid")) {
      claim.just_id = true;
    } else {
      refuse_syntax();
    }
  }
  const GroupAccess access(call, call.key(), call.args[2]);
  Consumer& consumer = access.attend(call, call.args[3]);

  call.reply.array(3);
  const std::size_t mark = call.reply.mark();
  const ConsumerGroup::Deliveries& pending = access.group->pending();
  auto next = pending.lower_bound(low);
  std::size_t claimed = 0;
  StreamIds deleted;
  for (std::int64_t looks = most * 10; looks > 0 && most > 0 && next != pending.end(); --looks) {
    const StreamId id = next->first;
    const Claim::Outcome outcome = claim.attempt(call, access, consumer, id);
    if (outcome == Claim::Outcome::claimed) ++claimed;
    if (outcome == Claim::Outcome::deleted) deleted.push_back(id);
    if (outcome != Claim::Outcome::passed_over) --most;
    next = pending.upper_bound(id);
  }
  call.check_reply_size();
  call.reply.array_at(mark, claimed);
  const IdText cursor(next == pending.end() ? least_id : next->first);
  call.reply.buffer().insert(mark,
                             fmt::format("${}\r\n{}\r\n", cursor.view().size(), cursor.view()));
  call.reply.array(deleted.size());
  for (const StreamId id : deleted) reply_id(call, id);
}

constexpr Command commands[] = {
    {"xack", xack, at_least(4), first_key, writes | fast, "Acknowledge a group's pending entries."},
    {"xpending", xpending, at_least(3), first_key, reads,
     "Summarise or list a group's pending entries."},
    {"xclaim", xclaim, at_least(6), first_key, writes | fast,
     "Hand pending entries to another consumer.", disturbs_watch},
    {"xautoclaim", xautoclaim, at_least(6), first_key, writes | fast,
     "Hand the entries that have been pending too long to another consumer.", disturbs_watch},
};

}  // namespace

extern const Family stream_pending_family{"stream", commands};

}  // namespace mayfly::store
