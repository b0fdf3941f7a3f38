#include "store/types/hash_table.h"

namespace mayfly::store {

HashTable::Field* HashTable::Field::make(std::string_view name, const packed::Item& value,
                                         Instant deadline) {
  const auto key = packed::Item::plain(name);
  void* const block = heap::allocate(overhead(deadline != never) + key.size() + value.size());
  key.write(static_cast<char*>(block) + sizeof(Field));
  auto* const field = new (block) Field;
  field->write(value, deadline);
  return field;
}

bool HashTable::Field::rewrite(const packed::Item& value, Instant deadline) {
  const std::size_t needed =
      overhead(deadline != never) + packed::size_at(name_at()) + value.size();
  if (heap::rounded(needed) != heap::rounded(bytes())) return false;
  write(value, deadline);
  return true;
}

void HashTable::Field::write(const packed::Item& value, Instant deadline) {
  char* const end = value.write(const_cast<char*>(value_at()));
  timed_ = deadline != never;
  if (timed_) std::memcpy(end, &deadline, sizeof deadline);
}

bool HashTable::set(std::string_view name, std::string_view value,
                    std::optional<Instant> deadline) {
  const packed::Item item(value);
  auto [field, added] =
      fields_.emplace(name, [&] { return Field::make(name, item, deadline.value_or(never)); });
  const Timed before{added ? never : field->deadline(), field};
  const Instant due = deadline.value_or(before.first);
  if (!added && !field->rewrite(item, due)) {
    field = Field::make(name, item, due);
    fields_.replace(field);
  }
  if (added && fields_.size() == most_searched + 1 && timed_.empty()) track_all();
  if (const Timed after{due, field}; after != before) {
    untrack(before);
    track(after);
  }
  return added;
}

bool HashTable::remove(std::string_view name) {
  const auto field = fields_.extract(name);
  if (field) untrack({field->deadline(), field.get()});
  return field != nullptr;
}

bool HashTable::outlives(Instant now) const {
  if (!ordered()) return count_due(now) < fields_.size();
  return timed_.size() < fields_.size() || timed_.rbegin()->first >= now;
}

std::size_t HashTable::count_due(Instant now, std::size_t most) const {
  std::size_t due = 0;
  if (next_due() >= now) return due;
  if (!ordered()) fields_.for_each([&](const Field& field) { due += field.deadline() < now; });
  for (auto next = timed_.begin(); next != timed_.end() && next->first < now && due < most;
       ++next) {
    ++due;
  }
  return std::min(due, most);
}

std::unique_ptr<Boxed> HashTable::clone() const {
  auto copy = std::make_unique<HashTable>();
  copy->fields_.copy_from(fields_, [&](const Field& field) {
    return Field::make(field.key(), packed::Item(field.value().view()), field.deadline());
  });
  if (next_due() != never) copy->track_all();
  return copy;
}

std::size_t HashTable::footprint() const {
  // The tree's nodes are about two thirds full.
  return sizeof *this + timed_.size() * sizeof(Timed) * 3 / 2 +
         fields_.footprint([](const Field& field) { return field.bytes(); });
}

bool HashTable::expire_fields(Instant now, Budget& budget, const FieldVisitor& visit) {
  for (; next_due() < now && !budget.spent(); budget.spend()) {
    const auto [deadline, field] = earliest_;
    visit(field->key(), field->value().view(), deadline);
    remove(field->key());
  }
  return fields_.size() == 0;
}

bool HashTable::dismantle(Budget& budget) {
  constexpr std::size_t erased_a_unit = 8;
  for (; timed_.size() > erased_a_unit && !budget.spent(); budget.spend()) {
    timed_.erase(std::prev(timed_.end(), erased_a_unit), timed_.end());
  }
  return fields_.dismantle(budget);
}

void HashTable::track(const Timed& timed) {
  if (timed.first == never) return;
  if (ordered()) timed_.insert(timed);
  earliest_ = std::min(earliest_, timed);
}

void HashTable::track_all() {
  fields_.for_each([&](const Field& field) { track({field.deadline(), &field}); });
}

/// The field has already gone, or taken its new deadline.
void HashTable::untrack(const Timed& timed) {
  if (timed.first == never) return;
  timed_.erase(timed);
  if (timed != earliest_) return;
  earliest_ = timed_.empty() ? Timed(never, nullptr) : *timed_.begin();
  if (!ordered()) track_all();
}

}  // namespace mayfly::store
