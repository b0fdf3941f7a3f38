#include "store/rdb/collections.h"

#include <cmath>

#include "store/types/hash.h"
#include "store/types/list.h"
#include "store/types/set.h"
#include "store/types/sorted_set.h"

namespace mayfly::store::rdb {
namespace {

using Piece = Encoding::Piece;

[[noreturn]] void refuse_repeat(std::string_view member) {
  throw Damage(quoted(member) + " is there twice");
}

}  // namespace

void CollectionReader::start(const Entry& entry, const Encoding& encoding) {
  entry_ = entry;
  encoding_ = encoding;
  members_ = 0;
  if (encoding.starts_with_earliest) earliest_ = static_cast<std::uint64_t>(input_.integer(8));
  pieces_left_ = encoding.counted ? input_.count() : 1;
  if (encoding.type == Type::stream) Stream::start(entry_);
}

bool CollectionReader::read_piece() {
  if (pieces_left_ == 0) {
    if (encoding_.type == Type::stream) {
      streams_.read_rest(*entry_.box<Stream>(), encoding_.stream_version);
    }
    return true;
  }
  --pieces_left_;
  switch (encoding_.piece) {
    case Piece::packed:
    case Piece::packed_with_deadlines: read_container(); break;
    case Piece::tagged: read_tagged(); break;
    case Piece::stream_node: members_ += streams_.read_node(*entry_.box<Stream>()); break;
    default: read_member();
  }
  return false;
}

void CollectionReader::read_member() {
  Instant deadline = never;
  if (encoding_.piece == Piece::deadline_first) deadline = leading_deadline(input_.number());
  const std::string_view member = input_.text(first_);
  if (encoding_.type == Type::zset) return add_scored(member, read_score());
  if (encoding_.type != Type::hash) return add(member);
  const std::string_view value = input_.text(second_);
  if (encoding_.piece == Piece::deadline_last) deadline = instant_or_never(input_.integer(8));
  add_field(member, value, deadline);
}

void CollectionReader::read_container() {
  for (Container container(encoding_.packing, input_, first_); !container.done();) {
    const packed::Text member = container.next();
    if (encoding_.type == Type::zset) {
      add_scored(member.view(), resp::parse_double(container.next().view()));
    } else if (encoding_.type == Type::hash) {
      const packed::Text value = container.next();
      const std::int64_t millis = encoding_.piece == Piece::packed ? 0 : container.next_integer();
      add_field(member.view(), value.view(), millis == 0 ? never : instant_or_never(millis));
    } else {
      add(member.view());
    }
  }
}

void CollectionReader::read_tagged() {
  switch (input_.number()) {
    case 1: return read_member();
    case 2: return read_container();
    default: throw Damage("a list has a node of an unknown kind");
  }
}

std::optional<double> CollectionReader::read_score() {
  if (encoding_.piece == Piece::plain) return std::bit_cast<double>(input_.integer(8));
  switch (const std::uint8_t length = input_.byte()) {
    case 253: return std::nullopt;
    case 254: return HUGE_VAL;
    case 255: return -HUGE_VAL;
    default: return resp::parse_double(input_.take(length));
  }
}

Instant CollectionReader::leading_deadline(std::uint64_t stored) const {
  if (stored == 0) return never;
  if (encoding_.starts_with_earliest) stored += earliest_ - 1;
  return instant_or_never(static_cast<std::int64_t>(stored));
}

void CollectionReader::add(std::string_view member) {
  ++members_;
  if (encoding_.type == Type::list) return List(entry_).push(ListEnd::right, member);
  Set set(entry_);
  if (!set.add(member)) refuse_repeat(member);
  entry_ = set.entry();
}

void CollectionReader::add_scored(std::string_view member, std::optional<double> score) {
  if (!score || std::isnan(*score))
    throw Damage("the score of " + quoted(member) + " is no number");
  ++members_;
  SortedSet set(entry_);
  const SortedSet::Lookup lookup = set.find(member);
  if (lookup.score) refuse_repeat(member);
  set.put(lookup, without_negative_zero(*score));
  entry_ = set.entry();
}

void CollectionReader::add_field(std::string_view name, std::string_view value, Instant deadline) {
  ++members_;
  Hash hash(entry_);
  if (!hash.set(name, value, deadline)) refuse_repeat(name);
  entry_ = hash.entry();
}

}  // namespace mayfly::store::rdb
