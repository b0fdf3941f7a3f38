#pragma once

#include <vector>

#include "resp/buffer.h"
#include "store/basics.h"

namespace mayfly::store {

/// A copy of arguments, for a command that outlives its connection's input.
class StoredArgs {
 public:
  std::size_t count() const { return views_.size(); }
  std::size_t footprint() const { return bytes_.size() + count() * sizeof(std::string_view); }

  void append(std::string_view arg) {
    const char* const before = bytes_.view().data();
    bytes_.room(arg.size() + 1);
    if (bytes_.view().data() != before) repoint();
    views_.emplace_back(bytes_.view().data() + bytes_.size(), arg.size());
    bytes_.append(arg);
  }
  void append(Args args) {
    for (const std::string_view arg : args) append(arg);
  }

  /// Valid until the next `append`.
  Args view() const { return views_; }

  void clear() {
    constexpr std::size_t kept = 4096;
    if (footprint() > kept) *this = {};
    bytes_.clear();
    views_.clear();
  }

 private:
  void repoint() {
    const char* at = bytes_.view().data();
    for (std::string_view& arg : views_) {
      arg = {at, arg.size()};
      at += arg.size();
    }
  }

  resp::Buffer bytes_;
  std::vector<std::string_view> views_;
};

}  // namespace mayfly::store
