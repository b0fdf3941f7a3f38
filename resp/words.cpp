#include "resp/words.h"

#include <absl/strings/ascii.h>

#include <charconv>

namespace mayfly::resp {
namespace {

bool is_space(char c) { return absl::ascii_isspace(static_cast<unsigned char>(c)); }

/// Takes what follows a backslash in double quotes.
char unescape(const char*& at, const char* end) {
  unsigned char byte = 0;
  if (*at == 'x' && end - at >= 3 && std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3) {
    at += 3;
    return static_cast<char>(byte);
  }
  switch (const char letter = *at++) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'b': return '\b';
    case 'a': return '\a';
    default: return letter;
  }
}

/// Copies from after an opening quote to its closing one.
bool unquote(char quote, const char*& at, const char* end, char*& out) {
  while (at != end) {
    const char c = *at++;
    if (c == quote) return at == end || is_space(*at);
    const bool escape = c == '\\' && at != end && (quote == '"' || *at == '\'');
    *out++ = escape ? unescape(at, end) : c;
  }
  return false;
}

}  // namespace

bool split_words(std::span<char> line, std::vector<std::string_view>& words) {
  const char* at = line.data();
  const char* const end = at + line.size();
  char* out = line.data();
  while (true) {
    while (at != end && is_space(*at)) ++at;
    if (at == end) return true;
    char* const word = out;
    while (at != end && !is_space(*at)) {
      const char c = *at++;
      if (c != '"' && c != '\'') {
        *out++ = c;
      } else if (!unquote(c, at, end, out)) {
        return false;
      }
    }
    words.emplace_back(word, out);
  }
}

}  // namespace mayfly::resp
