#include "store/diagnostics/diagnostics.h"
#include "store/disk/journal.h"
#include "store/run/stored_args.h"
#include "store/run/workspace.h"
#include "store/store.h"
#include "store/types/hash_table.h"

/// The part of Workspace that expires the fields of hashes.
namespace mayfly::store {
namespace {

/// More due fields than this are a backlog, which a lookup may leave to the reaper.
constexpr std::size_t few_fields = 64;

bool has_backlog(const HashTable& hash, Instant now) {
  return hash.count_due(now, few_fields + 1) > few_fields;
}

}  // namespace

Entry Workspace::see_fields(const Entry& entry, Sight sight) {
  const HashTable& hash = *entry.box<HashTable>();
  if (sight != Sight::whole && has_backlog(hash, now_)) {
    if (hash.outlives(now_)) return entry;
    if (sight == Sight::glance) return {};
  }
  Budget all(SIZE_MAX);
  return expire_fields(entry, all);
}

Entry Workspace::expire_fields(const Entry& entry, Budget& budget) {
  store_.diagnostics->underway[number(core_)].expired_fields_at = notices().position();
  HashTable& hash = *entry.box<HashTable>();
  if (!hash.outlives(now_) && has_backlog(hash, now_) && !feeder_.wants_fields(entry)) {
    expire_all_fields(entry);
  } else {
    report_expired(entry, [&](const auto& note) { hash.expire_fields(now_, budget, note); });
    if (hash.fields().size() > 0) return entry;
    remove_emptied(entry);
  }
  return {};
}

void Workspace::expire_named_fields(const Entry& entry, Args names, std::size_t stride) {
  if (entry.record().due() >= due_before_) return;
  HashTable& hash = *entry.box<HashTable>();
  report_expired(entry, [&](const auto& note) {
    for (std::size_t i = 0; i < names.size(); i += stride) {
      const HashTable::Field* const field = hash.fields().find(names[i]);
      if (field == nullptr || field->deadline() >= now_) continue;
      note(field->key(), field->value().view(), field->deadline());
      hash.remove(names[i]);
    }
  });
}

/// Nobody hears of them one by one, so they can be freed in slices like any other value.
void Workspace::expire_all_fields(Entry entry) {
  preserve(entry);
  const HashTable& hash = *entry.box<HashTable>();
  counters_.add(Count::expired_fields, hash.fields().size());
  counters_.lag.add(precise_now() - hash.next_due());
  if (logging_) log(entry.db(), std::array{journal::fields_expired, entry.key()});
  entry.assign(Type::hash, {}, entry.deadline());
  spread(entry, Event::hexpired);
  remove_emptied(entry);
}

void Workspace::report_expired(const Entry& entry, const FieldRemoval& remove) {
  preserve(entry);
  StoredArgs change;
  if (logging_) change.append(std::array{journal::fields_expired, entry.key()});
  bool any = false;
  remove([&](std::string_view field, std::string_view value, Instant deadline) {
    any = true;
    feeder_.field_expired(entry, field, value, deadline);
    counters_.add(Count::expired_fields);
    counters_.lag.add(precise_now() - deadline);
    if (logging_) change.append(field);
  });
  if (!any) return;
  if (logging_) log(entry.db(), change.view());
  spread(entry, Event::hexpired);
}

void Workspace::remove_emptied(const Entry& entry) {
  spread(entry, Event::del);
  entry.keyspace().erase(&entry.record(), entry.hash());
}

}  // namespace mayfly::store
