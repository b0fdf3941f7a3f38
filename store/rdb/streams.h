#pragma once

#include <vector>

#include "store/rdb/container.h"
#include "store/types/stream.h"

namespace mayfly::store::rdb {

/// Reads streams. Each version of their encoding added to the one before: 2 the counters, 3 when a
/// consumer was active, 4 what XADD IDMP remembers, and 5 the entries that XNACK gave back.
class StreamReader {
 public:
  explicit StreamReader(Input& input) : input_(input) {}

  /// Appends the entries of one node, and returns how many there were.
  std::uint64_t read_node(Stream& stream);
  /// Reads all that follows the last node.
  void read_rest(Stream& stream, int version);

  /// How many producers of XADD IDMP have been passed over.
  std::uint64_t producers() const { return producers_; }

 private:
  void read_fields(Container& node, bool shares_names);
  void read_group(Stream& stream, int version);
  void pass_over_producers();
  StreamId read_id() { return {input_.number(), input_.number()}; }

  Input& input_;
  resp::Buffer room_;
  std::vector<packed::Text> shared_names_;
  std::vector<packed::Text> fields_;
  std::vector<std::string_view> views_;
  std::uint64_t producers_ = 0;
};

}  // namespace mayfly::store::rdb
