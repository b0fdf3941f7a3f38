#include "resp/writer.h"

#include <algorithm>
#include <array>

#include "resp/numbers.h"

namespace mayfly::resp {

void Writer::real(double value) {
  const NumberText text(value);
  resp3() ? line(',', text.view()) : bulk(text.view());
}

void Writer::verbatim(std::string_view text) {
  if (!resp3()) return bulk(text);
  constexpr std::string_view format = "txt:";
  header('=', static_cast<std::int64_t>(format.size() + text.size()));
  raw(format);
  raw(text);
  raw("\r\n");
}

void Writer::header_at(std::size_t mark, char type, std::size_t count) {
  std::array<char, longest_header> text;
  out_->insert(mark,
               {text.data(), put_header(text.data(), type, static_cast<std::int64_t>(count))});
}

void Writer::line(char type, std::string_view text) {
  char* const at = out_->room(text.size() + 3).data();
  *at = type;
  put_line_end(std::replace_copy_if(
      text.begin(), text.end(), at + 1, [](char c) { return c == '\r' || c == '\n'; }, ' '));
  out_->commit(text.size() + 3);
}

}  // namespace mayfly::resp
