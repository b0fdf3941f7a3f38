#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "operation.h"
#include "resp/buffer.h"

namespace mayfly::bench {

/// One connection's batch of operations: the bytes to send, and the check of what comes back.
/// It allocates only when it is made.
class Pipeline {
 public:
  Pipeline(const Operation& operation, std::size_t depth);

  /// The request for `count` operations, at most the depth, numbered from `first`.
  /// Random placeholders depend on that number alone, so every server gets the same work.
  std::string_view prepare(std::uint64_t first, std::size_t count);

  /// Consumes replies from `input`, and says whether the batch has had them all.
  /// Throws std::runtime_error at a wrong one.
  bool check(resp::Buffer& input);

 private:
  bool check_reply(std::string_view& input);

  const Operation& operation_;
  std::string requests_;
  std::string replies_;

  std::size_t unanswered_ = 0;
  std::size_t step_ = 0;
  std::size_t in_replies_ = 0;
  std::size_t in_mask_ = 0;
  /// What is left of a reply whose start matched, so that a huge one is read in linear time.
  std::int64_t tokens_to_skip_ = 0;
};

}  // namespace mayfly::bench
