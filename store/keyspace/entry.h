#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "store/keyspace/keyspace.h"

namespace mayfly::store {

/// A live key in a command's hands, or nothing.
///
/// Changing its size or deadline may move the record. This handle follows; views into the key or
/// payload, and other handles to the same key, do not. Changes to other keys disturb nothing.
/// After changing it, report that through `Call::changed`.
class Entry {
 public:
  Entry() = default;
  Entry(Keyspace& keyspace, Db db, Record* record, std::uint64_t hash)
      : keyspace_(&keyspace), record_(record), hash_(hash), db_(db) {}

  explicit operator bool() const { return record_ != nullptr; }

  Db db() const { return db_; }
  std::uint64_t hash() const { return hash_; }
  Keyspace& keyspace() const { return *keyspace_; }
  Record& record() const { return *record_; }

  std::string_view key() const { return record_->key(); }
  Type type() const { return record_->type(); }
  Instant deadline() const { return record_->deadline(); }

  /// A string's bytes, or a packed collection's.
  std::string_view payload() const { return record_->payload(); }
  std::span<char> writable_payload() const { return record_->writable_payload(); }

  /// Null while the value is packed.
  template <class Value = Boxed>
  Value* box() const {
    return static_cast<Value*>(record_->box());
  }

  void set_deadline(Instant deadline) { reshape(payload().size(), payload().size(), deadline); }

  /// Replaces the value, whatever it was. `bytes` lies outside this record.
  void assign(Type type, std::string_view bytes, Instant deadline) {
    keyspace_->unbox(record_);
    reshape(bytes.size(), 0, deadline);
    record_->set_form(type, false);
    bytes.copy(writable_payload().data(), bytes.size());
  }

  /// Replaces `removed` bytes at `offset` with `added` unwritten ones, and returns those.
  std::span<char> splice(std::size_t offset, std::size_t removed, std::size_t added);

  /// Replaces the value with a boxed one of the same type.
  void set_box(std::unique_ptr<Boxed> box);
  /// Takes the boxed value out, leaving a record that is good only for erasing or assigning.
  std::unique_ptr<Boxed> take_box();

 private:
  void reshape(std::size_t size, std::size_t kept, Instant deadline) {
    record_ = keyspace_->reshape(record_, hash_, size, kept, deadline);
  }

  Keyspace* keyspace_ = nullptr;
  Record* record_ = nullptr;
  std::uint64_t hash_ = 0;
  Db db_{};
};

}  // namespace mayfly::store
