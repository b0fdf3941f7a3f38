#include "tests/fuzz/target.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "resp/reader.h"

namespace mayfly::fuzz {
namespace {

std::string excerpt(std::string_view text, std::size_t around) {
  constexpr std::size_t reach = 150;
  return absl::CHexEscape(std::string(text.substr(around - std::min(around, reach), 2 * reach)));
}

}  // namespace

void require(bool kept, std::string_view promise) {
  if (kept) return;
  std::cerr << "Broken promise: " << promise << '\n';
  std::abort();
}

void require_same(std::string_view first, std::string_view second, std::string_view promise) {
  if (first == second) return;
  const auto at =
      static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  std::cerr << excerpt(first, at) << '\n' << excerpt(second, at) << '\n';
  require(false, promise);
}

void require_whole_replies(std::string_view bytes) {
  std::string_view rest = bytes;
  for (std::int64_t owed = 0; owed > 0 || !rest.empty();) {
    const std::size_t start = bytes.size() - rest.size();
    const auto token = resp::read_token(rest);
    const std::string_view taken = bytes.substr(start, bytes.size() - rest.size() - start);
    if (!token || !taken.ends_with("\r\n") || taken.find('\n') != taken.find('\r') + 1) {
      require(false, "replies are well-formed: " + excerpt(bytes, start));
    }
    owed += token->children() - (owed > 0 ? 1 : 0);
  }
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  pieces.push_back(text);
  return pieces;
}

Inputs files_in(const std::string& folder, std::string_view ending) {
  namespace fs = std::filesystem;
  const fs::path path = fs::path(MAYFLY_TESTS) / folder;
  Inputs contents;
  if (!fs::exists(path)) return contents;
  for (const fs::path& name : std::set<fs::path>(fs::directory_iterator(path), {})) {
    if (!name.string().ends_with(ending)) continue;
    std::ifstream file(name, std::ios::binary);
    contents.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
  }
  return contents;
}

}  // namespace mayfly::fuzz
