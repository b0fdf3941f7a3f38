#pragma once

#include "store/basics.h"
#include "store/types/byte_block.h"
#include "store/types/packed.h"
#include "store/types/stream_id.h"

namespace mayfly::store {

/// A view of one entry of a stream, valid until the stream changes.
struct StreamEntry {
  std::size_t field_count() const;

  /// Calls `visit(name, value)` for each field in order.
  template <class Visit>
  void for_each_field(Visit visit) const {
    packed::Cursor own(body);
    packed::Cursor shared(shared_names);
    while (!own.done()) {
      const packed::Text name = (shared_names.empty() ? own : shared).next();
      visit(name.view(), own.next().view());
    }
  }

  StreamId id;
  /// Packed strings. If there are no shared names, the body has each name before its value.
  std::string_view shared_names;
  std::string_view body;
};

/// Consecutive entries of a stream. Each is three packed integers and a body: its milliseconds and
/// sequence less the block's, and twice the body's size plus one if it has field names of its own.
/// None depends on another, so any can be cut out.
class StreamBlock : public heap::Counted {
 public:
  /// Takes its ID and its shared names from the entry that will be its first.
  StreamBlock(StreamId base, Args fields, std::size_t expected_bytes);

  std::size_t count() const { return count_; }
  std::size_t bytes() const { return entries_.size(); }
  std::size_t footprint() const { return sizeof *this + names_.size() + entries_.capacity(); }

  /// `fields` are names and values in turn. Returns false, and gives its spare room back, if the
  /// entry should start a new block instead.
  bool append(StreamId id, Args fields);

  /// Reads the entry at `offset`, and moves that on to the next.
  StreamEntry read(std::size_t& offset) const {
    const char* at = entries_.view().data() + offset;
    const StreamId id{base_.millis + take_number(at), base_.sequence + take_number(at)};
    const std::uint64_t shape = take_number(at);
    offset = static_cast<std::size_t>(at - entries_.view().data()) + shape / 2;
    return {id, shape % 2 == 0 ? std::string_view(names_) : std::string_view(), {at, shape / 2}};
  }

  /// Removes the `count` entries that lie between two offsets.
  void cut(std::size_t begin, std::size_t end, std::size_t count);

 private:
  static std::uint64_t take_number(const char*& at) {
    const auto number = static_cast<std::uint64_t>(*packed::integer_at(at));
    at += packed::size_at(at);
    return number;
  }
  bool has_names_of(Args fields) const;

  StreamId base_;
  heap::String names_;
  ByteBlock entries_;
  std::size_t count_ = 0;
};

}  // namespace mayfly::store
