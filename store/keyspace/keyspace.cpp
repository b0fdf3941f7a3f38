#include "store/keyspace/keyspace.h"

namespace mayfly::store {

Keyspace::~Keyspace() {
  while (size() > 0) {
    Record* const record = roster_.pop();
    delete record->box();
    record->release(pool_);
  }
}

Instant Keyspace::mean_deadline() const {
  if (timed_count_ == 0) return never;
  return Instant(Millis(static_cast<std::int64_t>(deadline_sum_ / timed_count_)));
}

Record* Keyspace::insert(std::string_view key, std::uint64_t hash, Type type,
                         std::size_t payload_size, Instant deadline) {
  Record* const record = Record::make(pool_, key, type, payload_size, deadline);
  record->set_mark(mark);
  roster_.push(record);
  index_.added(record, hash);
  count_deadline(deadline, 1);
  return record;
}

void Keyspace::erase(Record* record, std::uint64_t hash) {
  index_.removed(record, hash, roster_.remove(record->slot()));
  count_deadline(record->deadline(), -1);
  unbox(record);
  record->release(pool_);
}

Record* Keyspace::reallocate(Record* record, std::uint64_t hash, const Record::Shape& shape,
                             std::size_t kept) {
  Record* const reshaped = record->reshaped(pool_, shape, kept);
  moved(record, reshaped, hash);
  record->release(pool_);
  return reshaped;
}

bool Keyspace::dismantle(Budget& budget) {
  constexpr std::size_t ahead = 8;
  for (; size() > 0 && !budget.spent(); budget.spend()) {
    if (size() > ahead) __builtin_prefetch(roster_[size() - ahead]);
    Record* const record = roster_.pop();
    unbox(record);
    record->release(pool_);
  }
  if (size() > 0) return false;
  index_.discard();
  return true;
}

}  // namespace mayfly::store
