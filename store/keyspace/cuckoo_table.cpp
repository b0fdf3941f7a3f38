// All that Mayfly knows of libcuckoo's insides is in this file.
#include "store/keyspace/cuckoo_table.h"

#include <array>
#include <bit>
#include <libcuckoo/cuckoohash_map.hh>

#include "store/hashing.h"
#include "store/keyspace/record_address.h"

namespace mayfly::store {
namespace {

// A slot is a key, a mapped value of at least a byte, a tag and a flag. Spreading a record's 48-bit
// address over the key and the value makes it 8 bytes, and a bucket of 8 exactly one cache line.
struct LowAddress {
  // Not trivial: for a small trivial key, libcuckoo would skip the tags and compare every record.
  LowAddress() : bytes() {}
  std::array<std::uint8_t, 5> bytes;
};
using HighAddress = std::uint8_t;
constexpr std::size_t slot_bytes = sizeof(std::pair<LowAddress, HighAddress>);
constexpr std::size_t bucket_slots = 8;
constexpr std::size_t line_bytes = 64;
constexpr std::uint64_t each_byte = 0x0101010101010101;
static_assert(slot_bytes == sizeof(RecordAddress));

/// `slot` is the key of a pair in the table.
Record* record_in(const LowAddress& slot) {
  RecordAddress address;
  std::memcpy(static_cast<void*>(&address), &slot, slot_bytes);
  return address.get();
}

struct SlotHash {
  std::size_t operator()(const LowAddress& slot) const { return hash_of(record_in(slot)->key()); }
};

/// What an insertion looks for. It equals nothing, which spares reading records with the same tag.
struct NewKey {};
struct SlotEqual {
  bool operator()(const LowAddress&, NewKey) const { return false; }
};

/// Where a map's memory comes from.
struct Cursors {
  char* buckets;
  char* rest;
};

/// Deals out zeroed pages. Zeroes are an empty bucket already, and the locks are never used, so
/// nothing is default-constructed: the locks then take no memory at all.
template <class T>
struct PageAllocator {
  using value_type = T;

  explicit PageAllocator(Cursors* cursors) : next(cursors) {}
  template <class Other>
  PageAllocator(const PageAllocator<Other>& other) : next(other.next) {}

  T* allocate(std::size_t count) {
    const std::size_t lines = (count * sizeof(T) + line_bytes - 1) / line_bytes;
    constexpr bool is_bucket = requires(T object) { object.occupied(0); };
    char*& cursor = is_bucket ? next->buckets : next->rest;
    return reinterpret_cast<T*>(std::exchange(cursor, cursor + lines * line_bytes));
  }
  void deallocate(T*, std::size_t) {}
  template <class Object>
  void construct(Object*) {}
  friend bool operator==(const PageAllocator&, const PageAllocator&) { return true; }

  Cursors* next;
};

using Map = libcuckoo::cuckoohash_map<LowAddress, HighAddress, SlotHash, SlotEqual,
                                      PageAllocator<std::pair<const LowAddress, HighAddress>>,
                                      bucket_slots>;

}  // namespace
}  // namespace mayfly::store

namespace libcuckoo {

/// The friend that libcuckoo declares: the only way to prefetch, and to pass the locks by.
class UnitTestInternalAccess {
 public:
  using Map = mayfly::store::Map;
  using Bucket = Map::bucket;
  static_assert(sizeof(Bucket) == mayfly::store::line_bytes);
  static constexpr std::size_t most_locks = Map::kMaxNumLocks;

  static std::uint8_t tag(std::uint64_t hash) { return Map::partial_key(hash); }

  static std::array<Bucket*, 2> buckets(Map& map, std::uint64_t hash) {
    const std::size_t power = map.hashpower();
    const std::size_t first = Map::index_hash(power, hash);
    return {&map.buckets_[first], &map.buckets_[Map::alt_index(power, tag(hash), first)]};
  }

  /// Byte `n` is one if slot `n` is occupied.
  static std::uint64_t occupied_slots(Bucket& bucket) {
    std::uint64_t flags = 0;
    std::memcpy(&flags, &bucket.occupied(0), sizeof flags);
    return flags;
  }

  /// Frees a slot for a new key, displacing others if need be. Returns null if the table is full.
  static const mayfly::store::LowAddress* claim(Map& map, std::uint64_t hash) {
    using mayfly::store::each_byte;
    // libcuckoo takes the first bucket that has room. Taking the emptier makes displacing rare.
    const auto load = [](Bucket* bucket) { return occupied_slots(*bucket) * each_byte >> 56; };
    const auto [first, second] = buckets(map, hash);
    Bucket& emptier = load(second) < load(first) ? *second : *first;
    if (const std::uint64_t vacant = occupied_slots(emptier) ^ each_byte) {
      const auto slot = static_cast<std::size_t>(std::countr_zero(vacant)) / 8;
      emptier.partial(slot) = tag(hash);
      emptier.occupied(slot) = true;
      return &emptier.key(slot);
    }

    const Map::hash_value hashed{hash, tag(hash)};
    auto both = map.snapshot_and_lock_two<Map::locked_table_mode>(hashed);
    mayfly::store::NewKey key;
    const auto place = map.cuckoo_insert<Map::locked_table_mode>(hashed, both, key);
    if (place.status != Map::ok) return nullptr;
    map.buckets_.setKV(place.index, place.slot, hashed.partial, mayfly::store::LowAddress());
    return &map.buckets_[place.index].key(place.slot);
  }
};

}  // namespace libcuckoo

namespace mayfly::store {
namespace {

using Access = libcuckoo::UnitTestInternalAccess;

/// `slot` leads to a pair in the table, whose value takes the last byte.
void store_record(const LowAddress* slot, const Record* record) {
  const RecordAddress address(record);
  std::memcpy(static_cast<void*>(const_cast<LowAddress*>(slot)), &address, slot_bytes);
}

/// Bit `8 * n` is set if slot `n` is occupied and has the tag. Comparing all at once spares a
/// mispredicted branch a lookup.
std::uint64_t slots_tagged(Access::Bucket& bucket, std::uint8_t tag) {
  constexpr std::uint64_t low_bits = each_byte * 0x7F;
  std::uint64_t tags = 0;
  std::memcpy(&tags, &bucket.partial(0), sizeof tags);
  const std::uint64_t difference = tags ^ (each_byte * tag);
  return ~(((difference & low_bits) + low_bits) | difference) >> 7 & Access::occupied_slots(bucket);
}

struct Slot {
  Access::Bucket* bucket = nullptr;
  std::size_t index = 0;

  const LowAddress& address() const { return bucket->key(index); }
};

/// The first slot with the hash's tag whose record `wanted` accepts.
template <class Wanted>
Slot search(Map& map, std::uint64_t hash, Wanted wanted) {
  const auto buckets = Access::buckets(map, hash);
  const std::uint8_t tag = Access::tag(hash);
  for (std::uint64_t hits = slots_tagged(*buckets[0], tag) | slots_tagged(*buckets[1], tag) << 1;
       hits != 0; hits &= hits - 1) {
    const auto bit = static_cast<std::size_t>(std::countr_zero(hits));
    const Slot slot{buckets[bit & 1], bit / 8};
    if (wanted(record_in(slot.address()))) return slot;
  }
  return {};
}

Slot slot_of(Map& map, const Record* record, std::uint64_t hash) {
  return search(map, hash, [record](const Record* other) { return other == record; });
}

constexpr std::size_t bucket_bytes(std::size_t capacity) {
  return capacity / bucket_slots * line_bytes;
}

/// What a map allocates besides its buckets.
constexpr std::size_t other_bytes(std::size_t capacity) {
  constexpr std::size_t bookkeeping = 8 * line_bytes;
  return std::min(bucket_bytes(capacity), Access::most_locks * line_bytes) + bookkeeping;
}

}  // namespace

struct alignas(line_bytes) CuckooTable::Part {
  Part(std::size_t capacity, Cursors memory)
      : cursors(memory), map(capacity, {}, {}, Map::allocator_type(&cursors)) {}

  Cursors cursors;
  Map map;
};

std::size_t CuckooTable::capacity_for(std::size_t slots) {
  // The parts of a smaller table would fill too unevenly.
  constexpr std::size_t least_part = 8192;
  const std::size_t power = std::bit_ceil(slots);
  for (const std::size_t capacity : {power / 8 * 5, power / 4 * 3}) {
    if (capacity >= slots && power / 8 >= least_part) return capacity;
  }
  return power;
}

// The pages hold all of the buckets, then the parts, then their locks.
CuckooTable::CuckooTable(std::size_t capacity)
    : capacity_(capacity),
      part_count_(capacity >> std::countr_zero(capacity)),
      pages_(bytes() + part_count_ * (sizeof(Part) + other_bytes(capacity / part_count_)), bytes()),
      parts_(reinterpret_cast<Part*>(pages_.data() + bytes())) {
  const std::size_t share = capacity / part_count_;
  char* const rest = reinterpret_cast<char*>(parts_ + part_count_);
  for (std::size_t i = 0; i < part_count_; ++i) {
    new (parts_ + i)
        Part(share, {pages_.data() + i * bucket_bytes(share), rest + i * other_bytes(share)});
  }
}

/// By the middle bits, since the high ones pick the partition and the low ones the bucket.
inline CuckooTable::Part& CuckooTable::part_for(std::uint64_t hash) const {
  return parts_[static_cast<std::uint16_t>(hash >> 32) * part_count_ >> 16];
}

std::size_t CuckooTable::bytes_for(std::size_t capacity) { return bucket_bytes(capacity); }

Record* CuckooTable::find(std::string_view key, std::uint64_t hash) const {
  Record* found = nullptr;
  search(part_for(hash).map, hash, [&](Record* record) {
    if (record->key() == key) found = record;
    return found != nullptr;
  });
  return found;
}

bool CuckooTable::insert(Record* record, std::uint64_t hash) {
  const LowAddress* slot = Access::claim(part_for(hash).map, hash);
  if (slot != nullptr) store_record(slot, record);
  return slot != nullptr;
}

void CuckooTable::erase(const Record* record, std::uint64_t hash) {
  const Slot slot = slot_of(part_for(hash).map, record, hash);
  slot.bucket->occupied(slot.index) = false;
}

void CuckooTable::replace(const Record* record, Record* replacement, std::uint64_t hash) {
  store_record(&slot_of(part_for(hash).map, record, hash).address(), replacement);
}

void CuckooTable::prefetch_buckets(std::uint64_t hash) const {
  for (const auto* bucket : Access::buckets(part_for(hash).map, hash)) __builtin_prefetch(bucket);
}

void CuckooTable::prefetch_record(std::uint64_t hash) const {
  search(part_for(hash).map, hash, [](const Record* record) {
    // Without a visible effect, GCC drops the whole search along with the prefetches.
    asm volatile("");
    __builtin_prefetch(record);
    __builtin_prefetch(reinterpret_cast<const char*>(record) + line_bytes - 1);
    return false;
  });
}

}  // namespace mayfly::store
