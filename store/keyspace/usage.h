#pragma once

#include "store/keyspace/record.h"
#include "store/shared/eviction.h"

namespace mayfly::store {

/// Reads and writes what records remember of their use, at one instant.
///
/// That is the twentieth of a second of the last use, which wraps after 38 days. Under an LFU
/// policy it is instead the minute of the last use, above an 8-bit logarithmic count.
class Usage {
 public:
  using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 20>>;

  Usage(const Eviction& settings, Instant now);

  bool counted() const { return counted_; }

  void note_birth(Record& record) const { record.set_usage(fresh_); }
  void note_use(Record& record) const {
    record.set_usage(counted_ ? with_one_more_use(record) : fresh_);
  }

  /// Unless `counted`.
  Ticks idle_time(const Record& record) const {
    return Ticks((fresh_ - record.usage()) & Record::usage_mask);
  }
  /// If `counted`.
  std::uint32_t frequency(const Record& record) const;

 private:
  std::uint32_t with_one_more_use(const Record& record) const;

  const Eviction& settings_;
  bool counted_;
  /// What a new key gets.
  std::uint32_t fresh_;
};

}  // namespace mayfly::store
