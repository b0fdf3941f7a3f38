#pragma once

#include <string_view>

namespace mayfly::store {

/// Matches as KEYS does: `*`, `?`, `[a-z]`, `[^a]` and `\` to escape.
/// Takes at most the product of the two lengths in time, and no memory.
bool glob_matches(std::string_view pattern, std::string_view text);

/// The longest run of plain bytes before any class or escape. Whatever matches contains it.
std::string_view longest_literal(std::string_view pattern);

}  // namespace mayfly::store
