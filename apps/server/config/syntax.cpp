#include "apps/server/config/syntax.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <stdexcept>

#include "resp/words.h"

namespace mayfly::config {
namespace {

/// A line ends with LF, CRLF or CR.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

}  // namespace

void Directive::refuse(std::string_view cause) const {
  throw std::runtime_error(place.empty() ? std::string(cause)
                                         : fmt::format("{}: {}", place, cause));
}

Directives parse(std::string_view text, std::string_view file) {
  if (text.contains('\0')) {
    throw std::runtime_error(
        fmt::format("{} has zero bytes, so it is UTF-16 or not text: save it as UTF-8", file));
  }
  Directives directives;
  for (std::size_t number = 1; !text.empty(); ++number) {
    // Files that were joined have a mark in the middle.
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::string line(take_line(text));
    absl::StripAsciiWhitespace(&line);
    if (line.empty() || line.starts_with('#')) continue;

    Directive& directive = directives.emplace_back();
    directive.place = fmt::format("{}, line {}", file, number);
    std::vector<std::string_view> words;
    if (!resp::split_words(line, words)) {
      directive.refuse("a quote is left open, or is not followed by a space");
    }
    directive.name = words.front();
    absl::AsciiStrToLower(&directive.name);
    directive.values.assign(words.begin() + 1, words.end());
  }
  return directives;
}

}  // namespace mayfly::config
