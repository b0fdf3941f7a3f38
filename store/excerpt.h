#pragma once

#include <string_view>

namespace mayfly::store {

inline constexpr std::size_t longest_excerpt = 128;

/// As much of a client's word as an error repeats, so that a huge word makes no huge reply.
constexpr std::string_view excerpt(std::string_view word) {
  return word.substr(0, longest_excerpt);
}

}  // namespace mayfly::store
