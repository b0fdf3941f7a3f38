#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace mayfly::resp {

/// Splits a typed line into words, as redis-cli does: "double quotes" take escapes such as \n and
/// \x41, 'single quotes' only \'. Unescapes in place and appends views into `line` to `words`.
/// Returns false if a quote is left open or is not followed by a space.
bool split_words(std::span<char> line, std::vector<std::string_view>& words);

}  // namespace mayfly::resp
