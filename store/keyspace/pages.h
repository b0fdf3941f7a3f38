#pragma once

#include <cstddef>

#include "store/keyspace/garbage.h"

namespace mayfly::store {

/// Zeroed memory straight from the system, faulted in and given back a slice at a time.
class Pages {
 public:
  /// Only the first `used` bytes are expected to be touched, and only they are counted.
  Pages(std::size_t reserved, std::size_t used);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  char* data() const { return data_; }

  /// Each returns true when it is done.
  bool fault_in(Budget& budget);
  bool give_back(Budget& budget);

 private:
  char* data_;
  std::size_t reserved_;
  std::size_t used_;
  std::size_t faulted_ = 0;
};

}  // namespace mayfly::store
