#include "store/commands/catalog.h"
#include "store/commands/stream_access.h"

/// XINFO.
namespace mayfly::store {
namespace {

using Consumer = ConsumerGroup::Consumer;

/// Writes a map of named facts.
class Facts {
 public:
  Facts(Call& call, std::size_t count) : call_(call) { call.reply.map(count); }

  /// For a fact whose value the caller writes.
  resp::Writer& name(std::string_view name) {
    call_.reply.bulk(name);
    return call_.reply;
  }
  void id(std::string_view label, StreamId value) { name(label).bulk(IdText(value).view()); }
  template <class Integer>
  void integer_or_null(std::string_view label, std::optional<Integer> value) {
    value ? name(label).integer(*value) : name(label).null();
  }
  void entry_or_null(std::string_view label, const std::optional<StreamEntry>& value) {
    name(label);
    value ? reply_entry(call_, *value) : call_.reply.null();
  }
  void progress(const Stream& stream, const ConsumerGroup& group) {
    id("last-delivered-id", group.last_delivered);
    integer_or_null("entries-read", group.entries_read);
    integer_or_null("lag", stream.lag(group));
  }
  /// "pel-count" and "pending", with `show` writing each of the first `most`.
  template <class Pending, class Show>
  void pending(const Pending& all, std::size_t most, Show show) {
    most = std::min(most, static_cast<std::size_t>(all.size()));
    name("pel-count").integer(all.size());
    name("pending").array(most);
    for (auto next = all.begin(); most > 0; ++next, --most) {
      show(*next);
      call_.check_reply_size();
    }
  }

 private:
  Call& call_;
};

Stream& find_stream(Call& call) {
  const Entry entry = call.find(call.args[2], Type::stream);
  if (!entry) refuse("ERR no such key");
  return *entry.box<Stream>();
}

void consumers(Call& call) {
  const ConsumerGroup& group = named_group(call, find_stream(call));
  call.reply.array(group.consumers().size());
  for (const auto& [name, consumer] : group.consumers()) {
    Facts facts(call, 4);
    facts.name("name").bulk(name);
    facts.name("pending").integer(consumer.pending.size());
    facts.name("idle").integer(millis_since(consumer.seen, call.now()));
    facts.name("inactive")
        .integer(consumer.active ? millis_since(*consumer.active, call.now()) : -1);
  }
}

void groups(Call& call) {
  const Stream& stream = find_stream(call);
  call.reply.array(stream.groups.size());
  for (const auto& [name, group] : stream.groups) {
    Facts facts(call, 6);
    facts.name("name").bulk(name);
    facts.name("consumers").integer(group.consumers().size());
    facts.name("pending").integer(group.pending().size());
    facts.progress(stream, group);
  }
}

void reply_delivery(Call& call, StreamId id, const ConsumerGroup::Delivery& delivery,
                    bool with_owner) {
  call.reply.array(with_owner ? 4 : 3);
  reply_id(call, id);
  if (with_owner) call.reply.bulk(delivery.owner->name);
  call.reply.integer(unix_millis(delivery.time));
  call.reply.integer(delivery.count);
}

void describe_in_full(Call& call, const ConsumerGroup& group, const Consumer& consumer,
                      std::size_t most) {
  Facts facts(call, 5);
  facts.name("name").bulk(consumer.name);
  facts.name("seen-time").integer(unix_millis(consumer.seen));
  facts.name("active-time").integer(consumer.active ? unix_millis(*consumer.active) : -1);
  facts.pending(consumer.pending, most,
                [&](StreamId id) { reply_delivery(call, id, *group.delivery_of(id), false); });
}

void describe_in_full(Call& call, Facts& facts, const Stream& stream, std::size_t most) {
  facts.name("entries").array(std::min(most, stream.entries.size()));
  stream.entries.ascend(least_id, greatest_id, most,
                        [&](const StreamEntry& entry) { reply_entry(call, entry); });
  facts.name("groups").array(stream.groups.size());
  for (const auto& [name, group] : stream.groups) {
    Facts of_group(call, 7);
    of_group.name("name").bulk(name);
    of_group.progress(stream, group);
    of_group.pending(group.pending(), most, [&](const auto& each) {
      reply_delivery(call, each.first, each.second, true);
    });
    of_group.name("consumers").array(group.consumers().size());
    for (const auto& named : group.consumers()) describe_in_full(call, group, named.second, most);
  }
}

void describe(Call& call) {
  const Stream& stream = find_stream(call);
  Options options(call.args, 3);
  const bool full = options.take("full");
  const bool counted = full && options.rest().size() == 2 && options.take("count");
  const std::int64_t given = counted ? to_integer(options.next()) : -1;
  if (!options.done()) refuse_subcommand(call.args);

  Facts facts(call, full ? 9 : 10);
  facts.name("length").integer(stream.entries.size());
  facts.name("radix-tree-keys").integer(stream.entries.block_count());
  facts.name("radix-tree-nodes").integer(stream.entries.block_count());
  facts.id("last-generated-id", stream.last_id);
  facts.id("max-deleted-entry-id", stream.last_deleted);
  facts.name("entries-added").integer(stream.entries_added);
  facts.id("recorded-first-entry-id", stream.first_id());
  if (full) {
    const std::size_t most = given < 0 ? 10 : static_cast<std::size_t>(given);
    describe_in_full(call, facts, stream, most == 0 ? SIZE_MAX : most);
  } else {
    facts.name("groups").integer(stream.groups.size());
    facts.entry_or_null("first-entry", stream.entries.first_in());
    facts.entry_or_null("last-entry", stream.entries.last());
  }
  call.check_reply_size();
}

constexpr Command commands[] = {
    {"xinfo", nullptr, at_least(2), no_keys, 0,
     "Describe a stream, its groups or their consumers."},
    {"xinfo|stream", describe, at_least(3), second_key, reads, "Describe a stream.",
     "`radix-tree-keys` and `radix-tree-nodes` both count its blocks."},
    {"xinfo|groups", groups, exactly(3), second_key, reads, "Describe a stream's groups."},
    {"xinfo|consumers", consumers, exactly(4), second_key, reads, "Describe a group's consumers."},
};

}  // namespace

extern const Family stream_info_family{"stream", commands};

}  // namespace mayfly::store
