#include "store/run/workspace.h"

#include "store/arguments.h"
#include "store/diagnostics/diagnostics.h"
#include "store/disk/journal.h"
#include "store/feeds/delivery.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {

Workspace::Workspace(Store& store, CoreId core, const PartitionSet& held, const Occasion& occasion,
                     Effects& effects)
    : store_(store),
      core_(core),
      held_(held),
      occasion_(occasion),
      now_(std::chrono::floor<Millis>(occasion.time)),
      due_before_(occasion.replaying ? Instant::min() : now_),
      usage_(store.settings.eviction, now_),
      counters_(store.counters(core)),
      effects_(effects),
      logging_(store.persistence.logged && !occasion.replaying) {}

Workspace::~Workspace() {
  take_dependency();
  if (!occasion_.replaying) counters_.add(Count::changes, changes_);
  store_.settle_heap(core_);
}

Entry Workspace::find(Db db, std::string_view key, Sight sight) {
  const Entry entry = find_to_read(db, key, sight);
  if (entry && entry.keyspace().captured_as) [[unlikely]]
    preserve(entry);
  return entry;
}

Entry Workspace::find_to_read(Db db, std::string_view key, Sight sight) {
  const std::uint64_t hash = hash_of(key);
  Shard& shard = store_.shard_of(key, hash);
  if (shard.recent.latest() > occasion_.safe) depend_on(shard.recent.of(hash));
  Keyspace& keyspace = shard[db];
  Record* const record = keyspace.table().find(key, hash);
  if (record != nullptr && record->due() < due_before_) [[unlikely]]
    return live(db, keyspace, record, sight);
  return {keyspace, db, record, hash};
}

Entry Workspace::live(Db db, Keyspace& keyspace, Record* record, Sight sight) {
  const Entry entry(keyspace, db, record, hash_of(record->key()));
  if (record->due() >= due_before_) return entry;
  return entry.deadline() < now_ ? expire_key(entry) : see_fields(entry, sight);
}

Entry Workspace::expire(const Entry& entry, Budget& budget) {
  return entry.deadline() < now_ ? expire_key(entry) : expire_fields(entry, budget);
}

Entry Workspace::expire_key(const Entry& entry) {
  preserve(entry);
  counters_.add(Count::expired_keys);
  counters_.lag.add(precise_now() - entry.deadline());
  if (logging_) log(entry.db(), std::array{journal::expired, entry.key()});
  spread(entry, Event::expired);
  entry.keyspace().erase(&entry.record(), entry.hash());
  return {};
}

void Workspace::evict(const Entry& entry) {
  counters_.add(Count::evicted_keys);
  if (logging_) log(entry.db(), std::array{journal::evicted, entry.key()});
  erase(entry, Event::evicted);
  command_changed_ = false;
  feeder_.end_write();
}

Entry Workspace::create(Db db, std::string_view key, Type type, std::size_t payload_size,
                        Instant deadline) {
  const std::uint64_t hash = hash_of(key);
  Keyspace& keyspace = store_.shard_of(key, hash)[db];
  Record* const record = keyspace.insert(key, hash, type, payload_size, deadline);
  usage_.note_birth(*record);
  announce(Event::created, db, key, now_);
  const Entry entry(keyspace, db, record, hash);
  feeder_.created(entry);
  return entry;
}

void Workspace::changed(const Entry& entry, std::optional<Event> event) {
  command_changed_ = true;
  await_disk(entry);
  spread(entry, event, Feeder::Cause::write);
}

void Workspace::await_disk(const Entry& entry) {
  if (!logging_) return;
  store_.shard_of(entry.key(), entry.hash()).recent.note(entry.hash(), occasion_.ticket);
  dependency_ = occasion_.ticket;
}

void Workspace::spread(const Entry& entry, std::optional<Event> event, Feeder::Cause cause) {
  ++changes_;
  if (const Boxed* box = entry.box()) {
    entry.keyspace().roster().expect(entry.record().slot(), box->next_due());
  }
  if (!event) return;
  const Instant time = event == Event::expired ? std::min(entry.deadline(), now_) : now_;
  if (!store_.feeds.empty()) feeder_.capture(entry, *event, time, cause);
  tell_clients(entry, *event, time);
}

void Workspace::tell_clients(const Entry& entry, Event event, Instant time) {
  const std::string_view key = entry.key();
  Shard& shard = store_.shard_of(key, entry.hash());
  if (!shard.watches.empty()) shard.watches.touch(entry.db(), key);
  if (!shard.waiting.empty() && shard.waiting.find(entry.db(), key) != nullptr) {
    stirred.push_back({entry.db(), std::string(key)});
  }
  announce(event, entry.db(), key, time);
}

void Workspace::erase(const Entry& entry, Event event) {
  preserve(entry);
  changed(entry, event);
  entry.keyspace().erase(&entry.record(), entry.hash());
}

void Workspace::missed(Db db, std::string_view key) {
  counters_.add(Count::misses);
  announce(Event::keymiss, db, key, now_);
}

bool Workspace::deliver() {
  if (!has_undelivered_events(store_)) return false;
  for (const Entry& stream : empty_outboxes(*this)) {
    ++changes_;
    await_disk(stream);
    tell_clients(stream, Event::xadd, now_);
  }
  if (logging_) log(Db{}, std::array{journal::delivered});
  return true;
}

void Workspace::flush(Db db) {
  deliver();
  feeder_.flushing(db);
  replaced(db, db);
  for (Shard& shard : store_.shards()) {
    if (shard[db].size() == 0) continue;
    auto flushed =
        std::exchange(shard.keyspaces[number(db)], std::make_unique<Keyspace>(shard.graveyard));
    flushed->captured_as ? shard.capture->inherit(std::move(flushed))
                         : shard.graveyard.bury(std::move(flushed));
  }
}

void Workspace::swap(Db first, Db second) {
  if (first == second) return;
  deliver();
  store_.feeds.swap(first, second);
  replaced(first, second);
  replaced(second, first);
  for (Shard& shard : store_.shards()) {
    std::swap(shard.keyspaces[number(first)], shard.keyspaces[number(second)]);
  }
}

void Workspace::depend_on_all_keys() {
  for (const Shard& shard : store_.shards()) depend_on(shard.recent.latest());
}

void Workspace::refuse_write() const {
  if (store_.persistence.logged) refuse(write_refusal(occasion_.disk_failure));
  refuse(
      "MISCONF Writes are refused until a snapshot succeeds, since stop-writes-on-bgsave-error is "
      "yes and the last one failed: " +
      std::generic_category().message(occasion_.disk_failure));
}

void Workspace::preserve(const Entry& entry) {
  if (!entry.keyspace().captured_as) return;
  store_.shard_of(entry.key(), entry.hash()).capture->preserve(entry.keyspace(), entry.record());
}

void Workspace::announce(Event event, Db db, std::string_view key, Instant time) {
  const Tails& tails = store_.diagnostics->tails;
  if (tails.want(event) && !occasion_.replaying) tails.note(core_, event, db, key, time);
  if (store_.subscriptions.empty() || occasion_.replaying) return;
  store_.subscriptions.announce(event, db, key, time, store_.settings.notify, notices());
}

/// The keys of `db` are about to go, and any of `other` to take their place.
void Workspace::replaced(Db db, Db other) {
  ++changes_;
  command_changed_ = true;
  if (logging_) dependency_ = occasion_.ticket;
  const auto stirred_before = std::ssize(stirred);
  for (Shard& shard : store_.shards()) {
    if (logging_) shard.recent.note_all(occasion_.ticket);
    shard.watches.touch_if(db, [&](std::string_view key) {
      const std::uint64_t hash = hash_of(key);
      const Record* const arriving = shard[other].table().find(key, hash);
      return shard[db].table().find(key, hash) != nullptr ||
             (arriving != nullptr && arriving->deadline() >= now_);
    });
    for (const auto& [key, queue] : shard.waiting.in(db)) stirred.push_back({db, key});
  }
  // Which key is served first can decide who gets what, so it must not follow from their hashes.
  std::sort(stirred.begin() + stirred_before, stirred.end(),
            [](const AwaitedKey& a, const AwaitedKey& b) { return a.key < b.key; });
}

void Workspace::log(Db db, Args args) { journal::write_command(effects_.journal, db, args); }

}  // namespace mayfly::store
