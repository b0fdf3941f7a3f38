#include "store/commands/scanning.h"
#include "store/key_counts.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// Shows `visit` the live keys in the slots from below `top` down to `bottom`. A key that expires
/// on the way is replaced by one from above, so no other is missed or met twice.
template <class Visit>
void walk_down(Call& call, Keyspace& keyspace, std::size_t top, std::size_t bottom, Visit visit) {
  constexpr std::size_t ahead = 8;
  const Roster& roster = keyspace.roster();
  for (std::size_t slot = top; slot-- > bottom;) {
    if (slot >= bottom + ahead) __builtin_prefetch(roster[slot - ahead]);
    const Entry entry = call.workspace.live(call.db(), keyspace, roster[slot], Sight::glance);
    if (entry) visit(entry);
    call.check_reply_size();
  }
}

void keys(Call& call) {
  const std::size_t mark = call.reply.mark();
  std::size_t count = 0;
  for (const Shard& shard : call.store().shards()) {
    walk_down(call, shard[call.db()], shard[call.db()].size(), 0, [&](const Entry& entry) {
      if (!glob_matches(call.args[1], entry.key())) return;
      call.reply.bulk(entry.key());
      ++count;
    });
  }
  call.reply.array_at(mark, count);
}

/// A cursor holds a partition and how many of its slots are left, with 0 for all of them.
void scan(Call& call) {
  const std::uint64_t cursor = to_cursor(call.args[1]);
  const ScanOptions options(call.args, std::nullopt);
  const std::span<Shard> shards = call.store().shards();
  std::size_t partition = cursor % most_cores;
  std::size_t left = cursor / most_cores;

  ScanReply reply(call);
  for (std::size_t budget = options.count; partition < shards.size(); ++partition) {
    Keyspace& keyspace = shards[partition][call.db()];
    const std::size_t top = left == 0 ? keyspace.size() : std::min(left, keyspace.size());
    left = top - std::min(top, budget);
    budget -= top - left;
    walk_down(call, keyspace, top, left, [&](const Entry& entry) {
      if (options.type.value_or(entry.type()) == entry.type() && options.matches(entry.key())) {
        reply.add(entry.key());
      }
    });
    if (left > 0) break;
  }
  reply.finish(
      left == 0 || partition >= call.store().partition_count() ? 0 : left * most_cores + partition);
}

void randomkey(Call& call) {
  while (const std::size_t count = key_count(call.store(), call.db())) {
    std::size_t slot = random_below(count);
    auto shard = call.store().shards().begin();
    for (; slot >= (*shard)[call.db()].size(); ++shard) slot -= (*shard)[call.db()].size();
    Keyspace& keyspace = (*shard)[call.db()];
    if (const Entry entry =
            call.workspace.live(call.db(), keyspace, keyspace.roster()[slot], Sight::part)) {
      return call.reply.bulk(entry.key());
    }
  }
  call.reply.null();
}

constexpr Command commands[] = {
    {"keys", keys, exactly(2), no_keys, reads | everywhere, "List the keys that match a pattern."},
    {"scan", scan, at_least(2), no_keys, reads | everywhere, "List the keys a few at a time.",
     "A cursor is good only while the server runs."},
    {"randomkey", randomkey, exactly(1), no_keys, reads | everywhere, "Return a random key."},
};

}  // namespace

extern const Family key_listing_family{"generic", commands};

}  // namespace mayfly::store
