#include "store/glob.h"

#include <algorithm>

namespace mayfly::store {
namespace {

/// `at` is just past the opening bracket. A class left open runs to the end of the pattern.
bool class_matches(std::string_view pattern, std::size_t& at, char c) {
  const bool negated = at < pattern.size() && pattern[at] == '^';
  if (negated) ++at;
  bool found = false;
  while (at < pattern.size() && pattern[at] != ']') {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) {
      found |= pattern[at + 1] == c;
      at += 2;
    } else if (at + 2 < pattern.size() && pattern[at + 1] == '-') {
      const auto [low, high] = std::minmax(pattern[at], pattern[at + 2]);
      found |= c >= low && c <= high;
      at += 3;
    } else {
      found |= pattern[at++] == c;
    }
  }
  at = std::min(at + 1, pattern.size());
  return found != negated;
}

bool element_matches(std::string_view pattern, std::size_t& at, char c) {
  const char first = pattern[at++];
  if (first == '?') return true;
  if (first == '[') return class_matches(pattern, at, c);
  if (first == '\\' && at < pattern.size()) return pattern[at++] == c;
  return first == c;
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  // Only the latest star ever needs to take more: it can cover whatever an earlier one could.
  std::size_t after_star = 0;
  std::size_t star_end = 0;
  for (std::size_t next = 0; next < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      if (at == pattern.size()) return true;
      star_end = next;
    } else if (at < pattern.size() && element_matches(pattern, at, text[next])) {
      ++next;
    } else if (after_star > 0) {
      at = after_star;
      next = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

std::string_view longest_literal(std::string_view pattern) {
  pattern = pattern.substr(0, pattern.find_first_of("[\\"));
  std::string_view longest;
  for (std::size_t start = 0; start < pattern.size();) {
    const std::string_view run = pattern.substr(start, pattern.find_first_of("*?", start) - start);
    if (run.size() > longest.size()) longest = run;
    start += run.size() + 1;
  }
  return longest;
}

}  // namespace mayfly::store
