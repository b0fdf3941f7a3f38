#pragma once

#include <optional>

#include "resp/buffer.h"
#include "store/keyspace/entry.h"

namespace mayfly::store {

/// A key's value as a feed's entry has it: a string's bytes, or a collection as a RESP2 array.
/// Hashes and sets are sorted, so that replay gives the same bytes under another hash seed.
class FeedValue {
 public:
  /// Leaves out the fields of a hash whose deadlines are before `fields_from`.
  explicit FeedValue(Entry entry, Instant fields_from = Instant::min(),
                     std::size_t longest_collection = std::size_t{512} << 20);

  /// Nothing for a collection that would be too long. Valid until the key changes.
  std::optional<std::string_view> bytes() const { return bytes_; }

 private:
  resp::Buffer encoded_;
  std::optional<std::string_view> bytes_;
};

}  // namespace mayfly::store
