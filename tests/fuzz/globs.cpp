// A pattern on the first line, and a text on each further one.

#include <algorithm>
#include <bitset>
#include <utility>

#include "store/glob.h"
#include "tests/fuzz/target.h"

namespace mayfly::fuzz {
namespace {

using Bytes = std::bitset<256>;

char take(std::string_view& text) { return std::exchange(text, text.substr(1))[0]; }
void add(Bytes& bytes, int c) { bytes.set(static_cast<unsigned char>(c)); }

Bytes take_class(std::string_view& pattern) {
  const bool negated = pattern.starts_with('^');
  if (negated) take(pattern);
  Bytes bytes;
  while (!pattern.empty()) {
    const char first = take(pattern);
    if (first == ']') break;
    if (first == '\\' && !pattern.empty()) {
      add(bytes, take(pattern));
    } else if (pattern.size() >= 2 && pattern[0] == '-') {
      take(pattern);
      const char last = take(pattern);
      for (int c = +std::min(first, last); c <= std::max(first, last); ++c) add(bytes, c);
    } else {
      add(bytes, first);
    }
  }
  return negated ? ~bytes : bytes;
}

/// Never backtracks: it keeps every length of the text that the pattern so far can cover.
bool reference_matches(std::string_view pattern, std::string_view text) {
  std::vector<char> covered(text.size() + 1);
  covered[0] = 1;
  while (!pattern.empty()) {
    const char first = take(pattern);
    if (first == '*') {
      std::fill(std::ranges::find(covered, 1), covered.end(), 1);
      continue;
    }
    Bytes bytes;
    if (first == '?') {
      bytes.set();
    } else if (first == '[') {
      bytes = take_class(pattern);
    } else {
      add(bytes, first == '\\' && !pattern.empty() ? take(pattern) : first);
    }
    for (std::size_t end = text.size(); end > 0; --end) {
      covered[end] = bytes[static_cast<unsigned char>(text[end - 1])] ? covered[end - 1] : '\0';
    }
    covered[0] = 0;
  }
  return covered.back() != 0;
}

void check(std::string_view input) {
  const auto lines = split(input, "\n");
  for (const std::string_view text : lines) {
    require(store::glob_matches(lines[0], text) == reference_matches(lines[0], text),
            "a glob matches what the reference does");
  }
}

Inputs seeds() {
  return {"h?llo*\nhello there\nhllo", "*a*[^b-d\\]]*\\*\nxaye*\nab*", "[z-a][ab\nmb\nm[",
          "a\\\na\\\n"};
}

}  // namespace

const Target globs_target{"globs", check, seeds};

}  // namespace mayfly::fuzz
