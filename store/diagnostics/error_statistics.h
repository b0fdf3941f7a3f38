#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/basics.h"
#include "store/shared/histogram.h"

namespace mayfly::store {

/// Counts errors by their first word. Scripts can invent those, so each core tells only so many
/// apart.
class ErrorStatistics {
 public:
  static constexpr std::size_t most_kinds = 128;

  explicit ErrorStatistics(std::size_t cores) : tables_(cores) {}

  /// Only for that core, which need hold no partition.
  void add(CoreId core, std::string_view error);

  /// These two need every partition.
  std::map<std::string, std::uint64_t> since_reset() const;
  void reset() { ++resets_; }

 private:
  struct Kind {
    std::string code;
    Tally count;
  };
  struct alignas(64) Table {
    /// Its core empties it on finding this behind. Until then it is not read.
    std::atomic<std::uint64_t> resets = 0;
    std::atomic<std::size_t> size = 0;
    std::array<Kind, most_kinds> kinds;
  };

  std::atomic<std::uint64_t> resets_ = 0;
  std::vector<Table> tables_;
};

}  // namespace mayfly::store
