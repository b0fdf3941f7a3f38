#include <fmt/format.h>

#include "store/commands/stream_access.h"
#include "store/feeds/retention.h"

/// XREAD and XREADGROUP.
namespace mayfly::store {
namespace {

Instant to_block_timeout(std::string_view text, Instant now) {
  const Millis wait(to_integer(text, "ERR timeout is not an integer or out of range"));
  if (wait < Millis(0)) refuse("ERR timeout is negative");
  if (wait > never - now) refuse("ERR timeout is out of range");
  return wait == Millis(0) ? never : now + wait;
}

struct ReadRequest {
  ReadRequest(const Call& call, bool grouped) {
    const auto needs_group = [grouped](std::string_view option) {
      if (grouped) return;
      refuse(fmt::format(
          "ERR The {} option is only supported by XREADGROUP. You called XREAD instead.", option));
    };
    bool has_group = false;
    Options options(call.args, 1);
    while (!options.take("streams", 1)) {
      if (options.take("block", 1)) {
        timeout = to_block_timeout(options.next(), call.now());
      } else if (options.take("count", 1)) {
        most = to_clamped(options.next());
      } else if (options.take("group", 2)) {
        needs_group("GROUP");
        has_group = true;
        group = options.next();
        consumer = options.next();
      } else if (options.take("noack")) {
        needs_group("NOACK");
        no_ack = true;
      } else {
        refuse_syntax();
      }
    }
    const Args rest = options.rest();
    if (rest.size() % 2 != 0) {
      refuse(
          fmt::format("ERR Unbalanced '{}' list of streams: for each stream key an ID or '{}' "
                      "must be specified.",
                      call.command.name, grouped ? '>' : '$'));
    }
    if (grouped && !has_group) refuse("ERR Missing GROUP option for XREADGROUP");
    keys = rest.first(rest.size() / 2);
    ids = rest.last(rest.size() / 2);
    if (most == 0) most = SIZE_MAX;
  }

  Args keys;
  Args ids;
  std::size_t most = 0;
  std::optional<Instant> timeout;
  std::string_view group;
  std::string_view consumer;
  bool no_ack = false;
};

/// Writes the reply: for each stream that has something to show, its key and its entries.
class Readings {
 public:
  explicit Readings(Call& call) : call_(call), mark_(call.reply.mark()) {}

  /// `write` writes entries and returns how many.
  template <class Write>
  void add(std::string_view key, bool even_if_empty, Write write) {
    resp::Writer& reply = call_.reply;
    const std::size_t start = reply.mark();
    if (!reply.resp3()) reply.array(2);
    reply.bulk(key);
    const std::size_t entries_mark = reply.mark();
    const std::size_t entries = write();
    if (entries == 0 && !even_if_empty) return reply.buffer().truncate(start);
    reply.array_at(entries_mark, entries);
    ++streams_;
  }

  /// Returns false, having written nothing, if no stream had anything.
  bool finish() {
    if (streams_ == 0) return false;
    call_.check_reply_size();
    call_.reply.resp3() ? call_.reply.map_at(mark_, streams_)
                        : call_.reply.array_at(mark_, streams_);
    return true;
  }

 private:
  Call& call_;
  std::size_t mark_;
  std::size_t streams_ = 0;
};

/// The ID after which XREAD reads. `stream` is null if there is none.
StreamId to_position(std::string_view text, const Stream* stream) {
  const StreamId last = stream == nullptr ? least_id : stream->last_id;
  if (text == "$") return last;
  if (text == "+") return last.previous().value_or(least_id);
  if (text == ">") {
    refuse(
        "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> "
        "<consumer> option.");
  }
  return to_id(text);
}

/// Waits with each "$" replaced by what it means now.
bool block_after(Call& call, const ReadRequest& request, const StreamIds& positions) {
  StoredArgs args;
  args.append(call.args.first(call.args.size() - request.ids.size()));
  for (std::size_t i = 0; i < request.ids.size(); ++i) {
    args.append(request.ids[i] == "$" ? IdText(positions[i]).view() : request.ids[i]);
  }
  return call.block({request.keys, Type::stream, *request.timeout, false, args.view()});
}

void xread(Call& call) {
  const ReadRequest request(call, false);
  Readings readings(call);
  StreamIds positions;
  for (std::size_t i = 0; i < request.keys.size(); ++i) {
    const Entry entry = call.find(request.keys[i], Type::stream);
    const Stream* const stream = entry ? entry.box<Stream>() : nullptr;
    const auto low = positions.emplace_back(to_position(request.ids[i], stream)).next();
    if (stream == nullptr || !low) continue;
    readings.add(request.keys[i], false, [&] {
      return stream->entries.ascend(*low, greatest_id, request.most,
                                    [&](const StreamEntry& each) { reply_entry(call, each); });
    });
    call.check_reply_size();
  }
  if (readings.finish()) return;
  if (!request.timeout || !block_after(call, request, positions)) call.reply.null_array();
}

/// What XREADGROUP does with one of its streams.
class GroupRead {
 public:
  GroupRead(Call& call, const ReadRequest& request, std::size_t index)
      : call_(call),
        request_(request),
        access_(call, request.keys[index], request.group, " in XREADGROUP with GROUP option") {
    const std::string_view id = request.ids[index];
    if (id == "$" || id == "+") {
      refuse(fmt::format(
          "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the "
          "history "
          "of this consumer by specifying a proper ID, or use the > ID to get new messages. The "
          "{0} ID would just return an empty result set.",
          id));
    }
    if (id != ">") history_after_ = to_id(id);
  }

  bool has_news() const {
    const auto low = access_.group->last_delivered.next();
    return low && access_.stream->entries.first_in(*low);
  }

  void run(Readings& readings) const {
    ConsumerGroup::Consumer& consumer = access_.attend(call_, request_.consumer);
    readings.add(access_.entry.key(), history_after_.has_value(),
                 [&] { return history_after_ ? deliver_again(consumer) : deliver_new(consumer); });
  }

 private:
  std::size_t deliver_new(ConsumerGroup::Consumer& consumer) const {
    const auto low = access_.group->last_delivered.next();
    if (!low) return 0;
    const auto deliver = [&](const StreamEntry& entry) {
      reply_entry(call_, entry);
      access_.stream->advance(*access_.group, entry.id);
      if (request_.no_ack) return;
      access_.group->record(entry.id, {&consumer, call_.now(), 1});
      consumer.active = call_.now();
    };
    const std::size_t count =
        access_.stream->entries.ascend(*low, greatest_id, request_.most, deliver);
    if (request_.no_ack) release_acknowledged(*access_.stream, *low, access_.group->last_delivered);
    return count;
  }

  std::size_t deliver_again(ConsumerGroup::Consumer& consumer) const {
    std::size_t count = 0;
    auto id = consumer.pending.upper_bound(*history_after_);
    for (; id != consumer.pending.end() && count < request_.most; ++id, ++count) {
      const auto entry = access_.stream->entries.find(*id);
      if (!entry) {
        reply_deleted(*id);
        continue;
      }
      reply_entry(call_, *entry);
      const std::uint64_t deliveries = access_.group->delivery_of(*id)->count;
      access_.group->record(*id, {&consumer, call_.now(), deliveries + 1});
    }
    return count;
  }

  void reply_deleted(StreamId id) const {
    if (reply_is_too_long(call_)) return;
    call_.reply.array(2);
    reply_id(call_, id);
    call_.reply.null_array();
  }

  Call& call_;
  const ReadRequest& request_;
  GroupAccess access_;
  std::optional<StreamId> history_after_;
};

void xreadgroup(Call& call) {
  const ReadRequest request(call, true);
  absl::InlinedVector<GroupRead, 4> reads;
  for (std::size_t i = 0; i < request.keys.size(); ++i) reads.emplace_back(call, request, i);

  // A waiter that is woken for nothing changes nothing, so it adds nothing to the log either.
  if (call.caller.via != Caller::Via::waiter ||
      std::ranges::any_of(reads, std::mem_fn(&GroupRead::has_news))) {
    Readings readings(call);
    for (const GroupRead& read : reads) read.run(readings);
    if (readings.finish()) return;
  }
  if (!request.timeout || !call.block({request.keys, Type::stream, *request.timeout, true})) {
    call.reply.null_array();
  }
}

constexpr Command commands[] = {
    {"xread", xread, at_least(4), stream_keys, reads | blocks_if_told,
     "Return the entries after given IDs, or wait for some."},
    {"xreadgroup", xreadgroup, at_least(7), stream_keys, writes | blocks_if_told,
     "Deliver new or pending entries to a group's consumer, or wait for some.", disturbs_watch},
};

}  // namespace

extern const Family stream_reads_family{"stream", commands};

}  // namespace mayfly::store
