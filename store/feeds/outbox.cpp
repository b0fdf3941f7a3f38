#include "store/feeds/outbox.h"

#include <cstring>

#include "store/heap.h"

namespace mayfly::store {
namespace {

constexpr std::size_t absent = SIZE_MAX;
/// An entry's ID, event, type and time.
constexpr std::size_t entry_overhead = 32;
/// An entry this large is an allocation by itself.
constexpr std::size_t own_block = 4096;

struct Header {
  Parcel::Label label;
  std::size_t key_size;
  std::size_t field_size;
  std::size_t value_size;
};
static_assert(std::is_trivially_copyable_v<Header>);

std::size_t size_of(std::optional<std::string_view> text) { return text ? text->size() : absent; }

}  // namespace

void Outbox::push(const Parcel& parcel) {
  const Header header{parcel.label, parcel.key.size(), size_of(parcel.field),
                      size_of(parcel.value)};
  const std::size_t start = bytes_.size() + sizeof header;
  bytes_.append(reinterpret_cast<const char*>(&header), sizeof header).append(parcel.key);
  if (parcel.field) bytes_.append(*parcel.field);
  if (parcel.value) bytes_.append(*parcel.value);
  const std::size_t size = bytes_.size() - start + entry_overhead;
  const auto cost = static_cast<std::int64_t>(size < own_block ? size : heap::rounded(size));
  counted_ += cost;
  heap::balance += cost;
}

void Outbox::take_from(Outbox& other) {
  counted_ += std::exchange(other.counted_, 0);
  if (empty()) return bytes_.swap(other.bytes_);
  bytes_.append(other.bytes_);
  other.clear();
}

Parcel Outbox::read(std::size_t& offset) const {
  Header header{};
  std::memcpy(&header, bytes_.data() + offset, sizeof header);
  offset += sizeof header;
  const auto take = [&](std::size_t size) -> std::optional<std::string_view> {
    if (size == absent) return std::nullopt;
    return std::string_view(bytes_.data() + std::exchange(offset, offset + size), size);
  };
  return {header.label, *take(header.key_size), take(header.field_size), take(header.value_size)};
}

void Outbox::clear() {
  constexpr std::size_t most_kept = std::size_t{16} << 10;
  heap::balance -= std::exchange(counted_, 0);
  bytes_.clear();
  if (bytes_.capacity() > most_kept) bytes_.shrink_to_fit();
}

}  // namespace mayfly::store
