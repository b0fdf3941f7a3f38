#include "store/diagnostics/error_statistics.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <functional>

namespace mayfly::store {
namespace {

std::string code_of(std::string_view error) {
  constexpr std::size_t longest = 32;
  const std::size_t space = error.substr(0, longest).find(' ');
  if (space == 0 || space == std::string_view::npos) return "ERR";
  // It becomes part of a field's name in INFO.
  std::string code(error.substr(0, space));
  std::ranges::replace_if(code, std::not_fn(absl::ascii_isalnum), '_');
  return code;
}

}  // namespace

void ErrorStatistics::add(CoreId core, std::string_view error) {
  Table& table = tables_[number(core)];
  if (const std::uint64_t resets = resets_; table.resets != resets) {
    table.size = 0;
    table.resets = resets;
  }
  const std::string code = code_of(error);
  const std::size_t size = table.size;
  std::size_t place = 0;
  while (place < size && table.kinds[place].code != code) ++place;
  if (place == size && size < most_kinds) {
    table.kinds[place] = {size + 1 < most_kinds ? code : "ERRORSTATS_OVERFLOW", {}};
    table.size = size + 1;
  }
  table.kinds[std::min(place, most_kinds - 1)].count += 1;
}

std::map<std::string, std::uint64_t> ErrorStatistics::since_reset() const {
  std::map<std::string, std::uint64_t> counts;
  for (const Table& table : tables_) {
    if (table.resets != resets_) continue;
    for (const Kind& kind : std::span(table.kinds).first(table.size)) {
      counts[kind.code] += kind.count;
    }
  }
  return counts;
}

}  // namespace mayfly::store
