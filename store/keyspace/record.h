#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "store/basics.h"
#include "store/keyspace/boxed.h"
#include "store/keyspace/record_pool.h"

namespace mayfly::store {

/// One key in one allocation: a 16-byte header, the name, then the payload. The payload is a
/// string, a packed collection or a pointer to a Boxed one. Sizes and deadlines that the header
/// cannot hold go in 16 more bytes after it.
#pragma pack(push, 4)
class Record {
 public:
  /// What decides a record's layout.
  struct Shape {
    std::size_t key_size;
    std::size_t payload_size;
    Instant deadline;

    bool wide() const {
      return key_size > key_mask || payload_size > payload_mask ||
             (deadline != never &&
              static_cast<std::uint64_t>(unix_millis(deadline)) >= no_deadline);
    }
    std::size_t bytes() const {
      return sizeof(Record) + (wide() ? sizeof(Wide) : 0) + key_size + payload_size;
    }
  };

  /// The payload is left unwritten.
  static Record* make(RecordPool& pool, std::string_view key, Type type, std::size_t payload_size,
                      Instant deadline);
  /// A record like this one in another shape, with the first `kept` bytes of its payload.
  Record* reshaped(RecordPool& pool, const Shape& shape, std::size_t kept) const;
  /// Frees the record but not its box.
  void release(RecordPool& pool);

  /// Takes the shape if that needs no other allocation.
  bool reshape_in_place(RecordPool& pool, const Shape& shape) {
    if (shape.wide() != wide_) return false;
    if (shape.bytes() != bytes()) {
      if (rounded(shape.bytes()) != allocated_bytes()) return false;
      pool.count(bytes(), -1);
      pool.count(shape.bytes(), 1);
    }
    describe(shape);
    return true;
  }

  Type type() const { return static_cast<Type>(type_); }
  std::string_view key() const { return {text(), key_size()}; }
  std::string_view payload() const { return {text() + key_size(), payload_size()}; }
  std::span<char> writable_payload() {
    return {const_cast<char*>(payload().data()), payload_size()};
  }
  std::size_t bytes() const {
    return sizeof(Record) + (wide_ ? sizeof(Wide) : 0) + key_size() + payload_size();
  }

  std::size_t allocated_bytes() const { return rounded(bytes()); }
  /// Whether it lives in the pool or on the heap.
  bool pooled() const { return pooled_; }

  Instant deadline() const {
    if (wide_) [[unlikely]]
      return extension().deadline;
    return deadline_ == no_deadline ? never : Instant(Millis(static_cast<std::int64_t>(deadline_)));
  }
  /// When the reaper next has work here: the key's deadline or a field's.
  Instant due() const { return boxed_ ? std::min(deadline(), box()->next_due()) : deadline(); }

  /// Null unless the value is boxed.
  Boxed* box() const {
    void* pointer = nullptr;
    if (boxed_) std::memcpy(&pointer, payload().data(), sizeof pointer);
    return static_cast<Boxed*>(pointer);
  }
  void set_form(Type type, bool boxed) {
    type_ = static_cast<std::uint32_t>(type) & 7U;
    boxed_ = boxed;
  }

  /// Its place in the roster.
  std::uint32_t slot() const { return slot_; }
  void set_slot(std::uint32_t slot) { slot_ = slot; }

  /// See Capture.
  bool mark() const { return mark_; }
  void set_mark(bool mark) { mark_ = mark; }

  static constexpr std::uint32_t usage_mask = (1U << 26) - 1;
  /// How lately or how often it was used; see usage.h.
  std::uint32_t usage() const { return usage_; }
  void set_usage(std::uint32_t usage) { usage_ = usage & usage_mask; }

 private:
  struct Wide {
    Instant deadline;
    std::uint32_t key_size;
    std::uint32_t payload_size;
  };
  static constexpr std::uint64_t no_deadline = (std::uint64_t{1} << 45) - 1;
  static constexpr std::uint64_t key_mask = 255;
  static constexpr std::uint64_t payload_mask = 1023;

  /// `snug` allows a place in the pool, which has no room to grow.
  static Record* allocate(RecordPool& pool, const Record& header, const Shape& shape, bool snug);
  std::size_t rounded(std::size_t size) const {
    return pooled_ ? RecordPool::rounded(size) : heap::rounded(size);
  }
  const Wide& extension() const { return *reinterpret_cast<const Wide*>(this + 1); }
  const char* text() const {
    return reinterpret_cast<const char*>(this + 1) + (wide_ ? sizeof(Wide) : 0);
  }
  std::size_t key_size() const { return wide_ ? extension().key_size : std::size_t{key_size_}; }
  std::size_t payload_size() const {
    return wide_ ? extension().payload_size : std::size_t{payload_size_};
  }

  void describe(const Shape& shape) {
    wide_ = shape.wide();
    if (wide_) [[unlikely]] {
      new (this + 1) Wide{shape.deadline, static_cast<std::uint32_t>(shape.key_size),
                          static_cast<std::uint32_t>(shape.payload_size)};
      return;
    }
    // The low bits of `never` are all set, which is `no_deadline`.
    deadline_ = static_cast<std::uint64_t>(unix_millis(shape.deadline)) & no_deadline;
    key_size_ = shape.key_size & key_mask;
    payload_size_ = shape.payload_size & payload_mask;
  }

  std::uint64_t deadline_ : 45 = 0;
  bool pooled_ : 1 = false;
  std::uint64_t key_size_ : 8 = 0;
  std::uint64_t payload_size_ : 10 = 0;
  std::uint32_t slot_ = 0;
  std::uint32_t usage_ : 26 = 0;
  std::uint32_t type_ : 3 = 0;
  bool wide_ : 1 = false;
  bool boxed_ : 1 = false;
  bool mark_ : 1 = false;
};
#pragma pack(pop)

static_assert(sizeof(Record) == 16);

}  // namespace mayfly::store
