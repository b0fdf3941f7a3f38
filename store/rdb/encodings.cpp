#include "store/rdb/encodings.h"

namespace mayfly::store::rdb {
namespace {

using Piece = Encoding::Piece;

Encoding one_container(Type type, Packing packing) { return {type, Piece::packed, false, packing}; }

Encoding stream(int version) {
  return {.type = Type::stream, .piece = Piece::stream_node, .stream_version = version};
}

std::optional<Encoding> redis_only(std::uint8_t code) {
  switch (code) {
    // Only release candidates of 7.4 wrote 22 and 23.
    case 22:
    case 24: return Encoding{Type::hash, Piece::deadline_first, true, {}, code == 24};
    case 23:
    case 25:
      return Encoding{Type::hash, Piece::packed_with_deadlines, false, Packing::listpack,
                      code == 25};
    case 26: return stream(4);
    case 27: return stream(5);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<Encoding> encoding_of(std::uint8_t code, Dialect dialect) {
  switch (code) {
    case 0: return Encoding{Type::string};
    case 1: return Encoding{Type::list};
    case 2: return Encoding{Type::set};
    case 3: return Encoding{Type::zset, Piece::spelled_score};
    case 4: return Encoding{Type::hash};
    case 5: return Encoding{Type::zset};
    case 10: return one_container(Type::list, Packing::ziplist);
    case 11: return one_container(Type::set, Packing::intset);
    case 12: return one_container(Type::zset, Packing::ziplist);
    case 13: return one_container(Type::hash, Packing::ziplist);
    case 14: return Encoding{Type::list, Piece::packed, true, Packing::ziplist};
    case 15: return stream(1);
    case 16: return one_container(Type::hash, Packing::listpack);
    case 17: return one_container(Type::zset, Packing::listpack);
    case 18: return Encoding{Type::list, Piece::tagged};
    case 19: return stream(2);
    case 20: return one_container(Type::set, Packing::listpack);
    case 21: return stream(3);
    default: break;
  }
  if (dialect == Dialect::redis) return redis_only(code);
  if (code == 22) return Encoding{Type::hash, Piece::deadline_last};
  return std::nullopt;
}

}  // namespace mayfly::store::rdb
