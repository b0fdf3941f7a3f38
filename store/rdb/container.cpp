#include "store/rdb/container.h"

namespace mayfly::store::rdb {
namespace {

/// The limit of Redis itself, which leaves room for the longest element.
constexpr std::size_t longest_container = std::size_t{1} << 30;

}  // namespace

Container::Container(Packing packing, Input& input, resp::Buffer& room)
    : packing_(packing), rest_(input.text(room, longest_container)) {
  if (packing == Packing::intset) {
    width_ = unsigned_integer(4);
    if (width_ != 2 && width_ != 4 && width_ != 8) throw Damage("an intset has an unknown width");
    promised_ = unsigned_integer(4);
  } else {
    if (unsigned_integer(4) != room.size()) throw Damage("a packed value's size is wrong");
    if (packing == Packing::ziplist) take(4);  // where its last element starts
    if (const std::uint64_t count = unsigned_integer(2); count != UINT16_MAX) promised_ = count;
    if (!rest_.ends_with('\xff')) throw Damage("a packed value lacks its end mark");
    rest_.remove_suffix(1);
  }
  check_count();
}

packed::Text Container::next() {
  const packed::Text element = packing_ == Packing::listpack  ? listpack_element()
                               : packing_ == Packing::ziplist ? ziplist_element()
                                                              : integer(width_);
  ++seen_;
  check_count();
  return element;
}

std::int64_t Container::next_integer() {
  if (const auto value = resp::parse_integer(next().view())) return *value;
  throw Damage("a packed value has text where a number belongs");
}

void Container::check_count() const {
  if (done() && promised_.value_or(seen_) != seen_) throw Damage("a packed value's count is wrong");
}

std::string_view Container::take(std::uint64_t count) {
  if (count > rest_.size()) throw Damage("a packed value ends too soon");
  return std::exchange(rest_, rest_.substr(count)).substr(0, count);
}

std::uint64_t Container::unsigned_integer(std::size_t width) {
  return static_cast<std::uint64_t>(packed::load_integer(take(width).data(), width)) &
         ((std::uint64_t{1} << 8 * width) - 1);
}

packed::Text Container::integer(std::size_t width) {
  return packed::Text(packed::load_integer(take(width).data(), width));
}

/// The size of the element before, then a byte that says what follows.
packed::Text Container::ziplist_element() {
  if (byte() == 0xfe) take(4);
  const std::uint8_t kind = byte();
  if (kind < 0x40) return text(kind);
  if (kind < 0x80) return text((kind & 0x3fU) << 8 | byte());
  if (kind > 0xf0 && kind < 0xfe) return packed::Text(kind - 0xf1);
  switch (kind) {
    case 0x80: return text(big_endian(take(4)));
    case 0xfe: return integer(1);
    case 0xc0: return integer(2);
    case 0xf0: return integer(3);
    case 0xd0: return integer(4);
    case 0xe0: return integer(8);
    default: throw Damage("a ziplist has an element of an unknown kind");
  }
}

/// The content, then its size in up to five groups of seven bits. Servers differ in how many
/// groups they give to sizes such as 16383, so that is not worked out from the size.
packed::Text Container::listpack_element() {
  const std::size_t before = rest_.size();
  const packed::Text element = listpack_content();
  const std::size_t size = before - rest_.size();
  std::size_t stated = 0;
  for (int group = 0; group < 5 && stated < size; ++group) stated = stated << 7 | (byte() & 0x7fU);
  if (stated != size) throw Damage("a listpack element's size is wrong");
  return element;
}

packed::Text Container::listpack_content() {
  const std::uint8_t kind = byte();
  if (kind < 0x80) return packed::Text(kind);
  if (kind < 0xc0) return text(kind & 0x3fU);
  if (kind < 0xe0) {
    const int thirteen_bits = (kind & 0x1f) << 8 | byte();
    return packed::Text(thirteen_bits < 0x1000 ? thirteen_bits : thirteen_bits - 0x2000);
  }
  if (kind < 0xf0) return text((kind & 0x0fU) << 8 | byte());
  switch (kind) {
    case 0xf0: return text(unsigned_integer(4));
    case 0xf1: return integer(2);
    case 0xf2: return integer(3);
    case 0xf3: return integer(4);
    case 0xf4: return integer(8);
    default: throw Damage("a listpack has an element of an unknown kind");
  }
}

}  // namespace mayfly::store::rdb
