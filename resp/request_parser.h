#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "resp/reader.h"

namespace mayfly::resp {

inline constexpr std::size_t longest_inline_line = 64 * 1024;
inline constexpr std::size_t most_arguments = 8 * 1024 * 1024;

/// How large a request may be.
struct RequestLimits {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr RequestLimits(std::size_t longest, std::size_t most = most_arguments,
                          const char* word = "invalid")
      : longest_argument(longest), most_words(most), excess(word) {}

  std::size_t longest_argument;
  std::size_t most_words;
  /// What the error calls a length that passes them.
  const char* excess;
};

inline constexpr RequestLimits limits_before_login{16384, 10, "unauthenticated"};

/// Finds requests, as arrays or as typed lines, in a connection's input without copying them.
/// It allocates nothing on the word of a length header.
class RequestParser {
 public:
  /// Reads the request at the start of `input`, appends its arguments to `args` as views into
  /// `input`, and returns its length in bytes. A blank line has a length but no arguments.
  /// Returns 0 if the request is incomplete: call again with the same bytes and more, which may
  /// have moved. Throws ProtocolError, after which the stream cannot be read further.
  std::size_t parse(std::span<char> input, const RequestLimits& limits,
                    std::vector<std::string_view>& args);

 private:
  std::size_t parse_array(std::string_view input, const RequestLimits& limits,
                          std::vector<std::string_view>& args);
  std::size_t parse_line(std::span<char> input, std::vector<std::string_view>& args);

  // Progress through an incomplete request, so that one arriving in pieces costs linear time.
  std::size_t checked_bytes_ = 0;
  std::size_t missing_args_ = 0;
};

}  // namespace mayfly::resp
