#include "store/keyspace/record.h"

namespace mayfly::store {

Record* Record::allocate(RecordPool& pool, const Record& header, const Shape& shape, bool snug) {
  const std::size_t size = shape.bytes();
  const bool pooled = snug && !shape.wide() && pool.serves(size);
  auto* record = new (pooled ? pool.allocate(size) : heap::allocate(size)) Record(header);
  record->pooled_ = pooled;
  record->describe(shape);
  pool.count(size, 1);
  return record;
}

Record* Record::make(RecordPool& pool, std::string_view key, Type type, std::size_t payload_size,
                     Instant deadline) {
  Record* const record = allocate(pool, {}, {key.size(), payload_size, deadline}, true);
  record->set_form(type, false);
  key.copy(const_cast<char*>(record->text()), key.size());
  return record;
}

Record* Record::reshaped(RecordPool& pool, const Shape& shape, std::size_t kept) const {
  // A value that is edited rather than replaced will be again, and the heap's rounding is room.
  Record* const record = allocate(pool, *this, shape, kept == 0);
  std::memcpy(const_cast<char*>(record->text()), text(), shape.key_size + kept);
  return record;
}

void Record::release(RecordPool& pool) {
  pool.count(bytes(), -1);
  pooled_ ? pool.release(this, bytes()) : heap::release(this, bytes());
}

}  // namespace mayfly::store
