#include "store/commands/scanning.h"

#include <fmt/format.h>

#include "store/excerpt.h"

namespace mayfly::store {
namespace {

Type to_type(std::string_view name) {
  for (auto i = std::size_t{0}; i <= static_cast<std::size_t>(Type::stream); ++i) {
    if (is_word(name, name_of(static_cast<Type>(i)))) return static_cast<Type>(i);
  }
  refuse(fmt::format("ERR unknown type name '{}'", excerpt(name)));
}

}  // namespace

std::uint64_t to_cursor(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::uint64_t cursor = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, cursor);
  if (error != std::errc() || stop != end) refuse("ERR invalid cursor");
  return cursor;
}

ScanOptions::ScanOptions(Args args, std::optional<Type> collection) {
  for (Options options(args, collection ? 3 : 2); !options.done();) {
    if (options.take("count", 1)) {
      const std::int64_t given = to_integer(options.next());
      if (given < 1) refuse_syntax();
      count = static_cast<std::size_t>(given);
    } else if (options.take("match", 1)) {
      pattern = options.next();
      if (pattern == "*") pattern.reset();
    } else if (!collection && options.take("type", 1)) {
      type = to_type(options.next());
    } else if (options.take("novalues")) {
      if (collection != Type::hash) refuse("ERR NOVALUES option can only be used in HSCAN");
      names_only = true;
    } else if (options.take("noscores")) {
      if (collection != Type::zset) refuse("ERR NOSCORES option can only be used in ZSCAN");
      names_only = true;
    } else {
      refuse_syntax();
    }
  }
}

void ScanReply::finish(std::uint64_t cursor) {
  const fmt::format_int digits(cursor);
  fmt::memory_buffer head;
  fmt::format_to(std::back_inserter(head), "*2\r\n${}\r\n{}\r\n*{}\r\n", digits.size(),
                 digits.c_str(), count_);
  reply_.buffer().insert(mark_, {head.data(), head.size()});
}

}  // namespace mayfly::store
