#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace mayfly::store {

class Store;

/// One batch's share of the room under the memory limit. It tells at admission which writes are
/// sure to fit, so that those run on their own partitions with no further check.
class Allowance {
 public:
  explicit Allowance(Store& store) : store_(store) {}
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { release(); }

  /// Counts in a request with these traits, whose arguments call for `bytes`.
  bool covers(std::size_t bytes, std::uint32_t traits);
  /// Lets other batches see what this one may take, until `release`.
  void publish();
  void release();

 private:
  Store& store_;
  /// Read for the batch's first write that grows.
  std::optional<std::size_t> room_;
  /// What the arguments call for, and what copies of stored values may take besides.
  std::size_t stated_ = 0;
  std::size_t copied_ = 0;
  std::size_t published_ = 0;
};

}  // namespace mayfly::store
