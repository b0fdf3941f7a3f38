#pragma once

#include "store/rdb/input.h"
#include "store/types/packed.h"

namespace mayfly::store::rdb {

enum class Packing : std::uint8_t { intset, ziplist, listpack };

/// Walks the elements that a dump packs into one string.
class Container {
 public:
  /// Reads that string into `room`, where the elements' views point.
  Container(Packing packing, Input& input, resp::Buffer& room);

  bool done() const { return rest_.empty(); }
  packed::Text next();
  std::int64_t next_integer();

 private:
  std::string_view take(std::uint64_t count);
  std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
  std::uint64_t unsigned_integer(std::size_t width);
  packed::Text integer(std::size_t width);
  packed::Text text(std::uint64_t length) { return packed::Text(take(length)); }

  packed::Text ziplist_element();
  packed::Text listpack_element();
  packed::Text listpack_content();
  void check_count() const;

  Packing packing_;
  std::string_view rest_;
  /// Of an intset's elements.
  std::size_t width_ = 0;
  /// Unknown if the header had too few bits for it.
  std::optional<std::uint64_t> promised_;
  std::uint64_t seen_ = 0;
};

}  // namespace mayfly::store::rdb
