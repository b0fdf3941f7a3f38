#include "store/commands/catalog.h"
#include "store/commands/stream_access.h"
#include "store/feeds/retention.h"
#include "store/store.h"

/// XGROUP.
namespace mayfly::store {
namespace {

struct GroupOptions {
  GroupOptions(const Call& call, bool creating) {
    for (Options options(call.args, 5); !options.done();) {
      if (creating && options.take("mkstream")) {
        may_create = true;
      } else if (options.take("entriesread", 1)) {
        const std::int64_t count = to_integer(options.next());
        if (count < -1) refuse("ERR value for ENTRIESREAD must be positive or -1");
        entries_read.reset();
        if (count >= 0) entries_read = count;
      } else {
        refuse_subcommand(call.args);
      }
    }
  }

  bool may_create = false;
  std::optional<std::uint64_t> entries_read;
};

Entry find_stream(Call& call, bool may_be_absent = false) {
  const Entry entry = call.find(call.args[2], Type::stream);
  if (entry || may_be_absent) return entry;
  refuse(
      "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to "
      "use the MKSTREAM option to create an empty stream automatically.");
}

void create(Call& call) {
  const GroupOptions options(call, true);
  Entry entry = find_stream(call, options.may_create);
  if (call.args.size() > 8) refuse_subcommand(call.args);
  const bool from_now = call.args[4] == "$";
  const StreamId given = from_now ? least_id : to_id(call.args[4]);
  Stream& stream = existing_or_new_stream(call, entry, call.args[2]);
  if (stream.group(call.args[3]) != nullptr) refuse("BUSYGROUP Consumer Group name already exists");
  ConsumerGroup& group = stream.add_group(call.args[3]);
  group.last_delivered = from_now ? stream.last_id : given;
  group.entries_read = options.entries_read;
  release_acknowledged(stream);
  call.changed(entry, Event::xgroup_create);
  call.reply.ok();
}

void set_id(Call& call) {
  const GroupOptions options(call, false);
  const Entry entry = find_stream(call);
  Stream& stream = *entry.box<Stream>();
  ConsumerGroup& group = named_group(call, stream);
  if (call.args.size() > 7) refuse_subcommand(call.args);
  group.last_delivered = call.args[4] == "$" ? stream.last_id : to_bound(call.args[4]);
  group.entries_read = options.entries_read;
  release_acknowledged(stream);
  call.changed(entry, Event::xgroup_setid);
  call.reply.ok();
}

struct DestroyedGroup final : Garbage {
  explicit DestroyedGroup(SortedByName<ConsumerGroup>::node_type taken) : node(std::move(taken)) {}
  bool dismantle(Budget& budget) override { return node.mapped().dismantle(budget); }

  SortedByName<ConsumerGroup>::node_type node;
};

void destroy(Call& call) {
  const Entry entry = find_stream(call);
  auto& groups = entry.box<Stream>()->groups;
  const auto group = groups.find(call.args[3]);
  if (group == groups.end()) return call.reply.integer(0);
  Shard& shard = call.store().shard_of(entry.key(), entry.hash());
  shard.graveyard.bury(std::make_unique<DestroyedGroup>(groups.extract(group)));
  release_acknowledged(*entry.box<Stream>());
  call.changed(entry, Event::xgroup_destroy);
  call.reply.integer(1);
}

void create_consumer(Call& call) {
  const Entry entry = find_stream(call);
  ConsumerGroup& group = named_group(call, *entry.box<Stream>());
  if (group.consumer(call.args[4]) != nullptr) return call.reply.integer(0);
  group.add_consumer(call.args[4], call.now());
  call.changed(entry, Event::xgroup_createconsumer);
  call.reply.integer(1);
}

void delete_consumer(Call& call) {
  const Entry entry = find_stream(call);
  ConsumerGroup& group = named_group(call, *entry.box<Stream>());
  ConsumerGroup::Consumer* const consumer = group.consumer(call.args[4]);
  if (consumer == nullptr) return call.reply.integer(0);
  if (!consumer->pending.empty() && entry.box<Stream>()->is_feed()) {
    refuse("ERR the consumer has a feed's entries pending; claim or acknowledge them first");
  }
  call.reply.integer(consumer->pending.size());
  group.remove_consumer(*consumer);
  call.changed(entry, Event::xgroup_delconsumer);
}

constexpr Command commands[] = {
    {"xgroup", nullptr, at_least(2), no_keys, 0, "Manage a stream's consumer groups.",
     disturbs_watch},
    {"xgroup|create", create, at_least(5), second_key, grows, "Create a group."},
    {"xgroup|setid", set_id, at_least(5), second_key, writes, "Set how far a group has read.",
     "Moving a group back wakes its blocked readers."},
    {"xgroup|destroy", destroy, exactly(4), second_key, writes, "Remove a group."},
    {"xgroup|createconsumer", create_consumer, exactly(5), second_key, grows,
     "Add a consumer to a group."},
    {"xgroup|delconsumer", delete_consumer, exactly(5), second_key, writes,
     "Remove a consumer, and forget what it has pending."},
};

}  // namespace

extern const Family stream_groups_family{"stream", commands};

}  // namespace mayfly::store
