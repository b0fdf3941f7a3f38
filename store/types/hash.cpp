#include "store/types/hash.h"

namespace mayfly::store {
namespace {

// Valkey's default limits, so that OBJECT ENCODING agrees.
constexpr std::size_t most_fields = 512;
constexpr std::size_t longest_text = 64;

}  // namespace

std::size_t Hash::size() const {
  if (indexed()) return table()->fields().size();
  if (payload().empty()) return 0;
  return static_cast<std::size_t>(packed::load_integer(payload().data(), count_width));
}

std::optional<Hash::Found> Hash::find(std::string_view name) const {
  if (indexed()) {
    const HashTable::Field* const field = table()->fields().find(name);
    if (field == nullptr) return std::nullopt;
    return Found{field->value(), field->deadline()};
  }
  packed::Cursor cursor = first();
  if (!cursor.seek(packed::Item(name), 2)) return std::nullopt;
  cursor.skip();
  return Found{cursor.next(), never};
}

bool Hash::set(std::string_view name, std::string_view value, std::optional<Instant> deadline) {
  if (indexed() || deadline.value_or(never) != never ||
      std::max(name.size(), value.size()) > longest_text) {
    return index().set(name, value, deadline);
  }
  const packed::Item key(name);
  const packed::Item item(value);
  if (packed::Cursor cursor = first(); cursor.seek(key, 2)) {
    cursor.skip();
    item.write(entry_.splice(cursor.offset(), packed::size_at(cursor.at()), item.size()).data());
    return false;
  }
  const std::size_t count = size();
  if (count == most_fields) return index().set(name, value, deadline);
  const std::size_t header = payload().empty() ? count_width : 0;
  const auto added = entry_.splice(payload().size(), 0, header + key.size() + item.size());
  item.write(key.write(added.data() + header));
  set_count(count + 1);
  return true;
}

void Hash::set_deadline(std::string_view name, Instant deadline) {
  HashTable& large = index();
  large.set(name, large.fields().find(name)->value().view(), deadline);
}

bool Hash::remove(std::string_view name) {
  if (indexed()) return table()->remove(name);
  packed::Cursor cursor = first();
  if (!cursor.seek(packed::Item(name), 2)) return false;
  const std::size_t start = cursor.offset();
  cursor.skip(2);
  entry_.splice(start, cursor.offset() - start, 0);
  set_count(size() - 1);
  return true;
}

void Hash::set_count(std::size_t count) {
  packed::store_integer(entry_.writable_payload().data(), count_width,
                        static_cast<std::int64_t>(count));
}

HashTable& Hash::index() {
  if (!indexed()) {
    auto large = std::make_unique<HashTable>();
    for_each([&](auto name, auto value, Instant deadline) { large->set(name, value, deadline); });
    entry_.set_box(std::move(large));
  }
  return *table();
}

}  // namespace mayfly::store
