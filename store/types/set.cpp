#include "store/types/set.h"

namespace mayfly::store {
namespace {

// Valkey's default limits, so that OBJECT ENCODING agrees.
constexpr std::size_t most_integers = 512;
constexpr std::size_t most_strings = 128;

}  // namespace

std::string_view Set::encoding() const {
  if (indexed()) return table()->encoding();
  return width() > 0 ? "intset" : "listpack";
}

std::size_t Set::size() const {
  if (indexed()) return table()->members.size();
  return width() > 0 ? (payload().size() - 1) / width() : header();
}

bool Set::contains(std::string_view member) const {
  return indexed() ? table()->members.find(member) != nullptr : locate(member).found;
}

bool Set::add(std::string_view member) {
  if (indexed()) return table()->add(member);
  const Position position = locate(member);
  if (position.found) return false;

  const std::size_t count = size();
  const auto value = !has_strings() ? resp::parse_integer(member) : std::nullopt;
  if (value ? count == most_integers : count >= most_strings || member.size() > longest_packed) {
    index();
    return table()->add(member);
  }
  value ? add_integer(*value, count > 0 ? (position.offset - 1) / width() : 0) : add_string(member);
  return true;
}

bool Set::remove(std::string_view member) {
  if (indexed()) return table()->members.extract(member) != nullptr;
  const Position position = locate(member);
  if (position.found) remove_at(position.offset);
  return position.found;
}

void Set::adopt(std::unique_ptr<SetTable> members) {
  if (members->members.size() > most_integers) return entry_.set_box(std::move(members));
  members->members.for_each([&](const SetTable::Member& member) { add(member.key()); });
}

Set::Position Set::locate(std::string_view member) const {
  if (width() > 0) {
    const auto value = resp::parse_integer(member);
    return value ? locate(*value) : Position{0, false};
  }
  if (!member.starts_with(prefix())) return {0, false};
  packed::Cursor cursor(payload(), first());
  const bool found = cursor.seek(packed::Item(member.substr(prefix().size())));
  return {cursor.offset(), found};
}

Set::Position Set::locate(std::int64_t value) const {
  const std::size_t step = width();
  const char* const values = payload().data() + 1;
  std::size_t low = 0;
  for (std::size_t high = size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    const std::int64_t there = packed::load_integer(values + middle * step, step);
    if (there == value) return {1 + middle * step, true};
    there < value ? low = middle + 1 : high = middle;
  }
  return {1 + low * step, false};
}

std::size_t Set::random_offset() const {
  const std::size_t rank = random_below(size());
  if (width() > 0) return 1 + rank * width();
  packed::Cursor cursor(payload(), first());
  cursor.skip(rank);
  return cursor.offset();
}

void Set::remove_at(std::size_t offset) {
  entry_.splice(offset, size_at(offset), 0);
  if (width() == 0) set_header(header() - 1);
}

void Set::add_integer(std::int64_t value, std::size_t rank) {
  if (packed::width_of(value) > width()) widen(packed::width_of(value));
  const std::size_t step = width();
  packed::store_integer(entry_.splice(1 + rank * step, 0, step).data(), step, value);
}

void Set::widen(std::size_t wider) {
  const std::size_t count = size();
  const std::size_t narrow = width();
  entry_.splice(payload().size(), 0, 1 + count * wider - payload().size());
  char* const values = entry_.writable_payload().data() + 1;
  for (std::size_t i = count; i-- > 0;) {
    const std::int64_t value = packed::load_integer(values + i * narrow, narrow);
    packed::store_integer(values + i * wider, wider, value);
  }
  set_header(integers + wider);
}

void Set::add_string(std::string_view member) {
  if (size() == 0) {
    pack_as_strings(member);
  } else if (const std::string_view old = prefix(); width() > 0 || !member.starts_with(old)) {
    const auto differing = std::ranges::mismatch(member, old);
    pack_as_strings({member.begin(), differing.in1});
  }
  const packed::Item rest(member.substr(prefix().size()));
  rest.write(entry_.splice(payload().size(), 0, rest.size()).data());
  set_header(header() + 1);
}

/// Every member starts with `shared`.
void Set::pack_as_strings(std::string_view shared) {
  std::array<char, 1 + (most_strings + 1) * (1 + longest_packed)> bytes;
  bytes[0] = static_cast<char>(size());
  char* end = packed::Item::plain(shared).write(&bytes[1]);
  for_each([&](std::string_view member) {
    end = packed::Item(member.substr(shared.size())).write(end);
  });
  entry_.assign(Type::set, {bytes.data(), end}, entry_.deadline());
}

void Set::index() {
  auto large = std::make_unique<SetTable>();
  for_each([&](std::string_view member) { large->add(member); });
  entry_.set_box(std::move(large));
}

}  // namespace mayfly::store
