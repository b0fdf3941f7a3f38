#pragma once

#include <cstddef>

namespace mayfly::store {

/// The most that proto-max-bulk-len can be, and so the most that stored data can hold.
inline constexpr std::size_t longest_string = std::size_t{512} << 20;

}  // namespace mayfly::store
