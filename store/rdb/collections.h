#pragma once

#include "store/keyspace/entry.h"
#include "store/rdb/encodings.h"
#include "store/rdb/streams.h"

namespace mayfly::store::rdb {

/// Fills one collection after another, a piece at a time, so that a huge one can span slices.
class CollectionReader {
 public:
  explicit CollectionReader(Input& input) : input_(input), streams_(input) {}

  /// `entry` was just created with no payload, and the input is at its value.
  void start(const Entry& entry, const Encoding& encoding);
  /// Returns true when the value is whole.
  bool read_piece();

  const Entry& entry() const { return entry_; }
  /// How many members or stream entries the value has so far.
  std::uint64_t members() const { return members_; }
  const StreamReader& streams() const { return streams_; }

 private:
  void read_member();
  void read_container();
  void read_tagged();
  std::optional<double> read_score();
  Instant leading_deadline(std::uint64_t stored) const;

  void add(std::string_view member);
  void add_scored(std::string_view member, std::optional<double> score);
  void add_field(std::string_view name, std::string_view value, Instant deadline);

  Input& input_;
  StreamReader streams_;
  resp::Buffer first_;
  resp::Buffer second_;
  Entry entry_;
  Encoding encoding_;
  std::uint64_t pieces_left_ = 0;
  std::uint64_t members_ = 0;
  std::uint64_t earliest_ = 0;
};

}  // namespace mayfly::store::rdb
