#pragma once

#include <optional>

#include "store/rdb/container.h"

namespace mayfly::store::rdb {

/// Redis 7.4 and Valkey 9 gave the same numbers to different things.
enum class Dialect : std::uint8_t { redis, valkey };

/// How a value lies in a dump. A collection is one or more pieces.
struct Encoding {
  enum class Piece : std::uint8_t {
    /// A string, or one member with its score or its value.
    plain,
    /// A member, and its score as text.
    spelled_score,
    /// A field's deadline or 0, its name and its value. If the value starts with the earliest
    /// deadline, the others count from 1 there.
    deadline_first,
    /// A field's name, its value and its deadline or -1.
    deadline_last,
    /// A container of members.
    packed,
    /// A container of names, values and deadlines or 0.
    packed_with_deadlines,
    /// A number that says whether one element or a container follows.
    tagged,
    stream_node,
  };

  Type type = Type::string;
  Piece piece = Piece::plain;
  /// Whether the number of pieces comes first. Otherwise there is one.
  bool counted = true;
  Packing packing = Packing::listpack;
  bool starts_with_earliest = false;
  int stream_version = 0;
};

/// The encoding that a key's type byte stands for, if Mayfly can load it.
std::optional<Encoding> encoding_of(std::uint8_t code, Dialect dialect);

}  // namespace mayfly::store::rdb
