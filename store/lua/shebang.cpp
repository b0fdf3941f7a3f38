#include "store/lua/shebang.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "resp/words.h"
#include "store/arguments.h"

namespace mayfly::store::lua {
namespace {

/// These lift restrictions that Mayfly does not impose, or concern clusters.
bool is_moot(std::string_view flag) {
  return flag == "allow-stale" || flag == "no-cluster" || flag == "allow-cross-slot-keys";
}

}  // namespace

Shebang Shebang::take_from(std::string_view& source) {
  if (!source.starts_with("#!")) return {};
  const std::size_t end = source.find('\n');
  if (end == std::string_view::npos) refuse("ERR Invalid script shebang");
  std::string line(source.substr(0, end));
  source.remove_prefix(end);

  std::vector<std::string_view> words;
  if (!resp::split_words(line, words)) refuse("ERR Invalid engine in script shebang");
  Shebang shebang{.present = true};
  for (const std::string_view option : Args(words).subspan(1)) {
    constexpr std::string_view prefix = "flags=";
    if (!option.starts_with(prefix))
      refuse(fmt::format("ERR Unknown lua shebang option: {}", option));
    const std::string list(option.substr(prefix.size()));
    const std::vector<std::string> flags = absl::StrSplit(list, ',', absl::SkipEmpty());
    for (const std::string& flag : flags) {
      if (flag == "no-writes") {
        shebang.no_writes = true;
      } else if (flag == "allow-oom") {
        shebang.allow_oom = true;
      } else if (!is_moot(flag)) {
        refuse(fmt::format("ERR Unexpected flag in script shebang: {}", flag));
      }
    }
  }
  if (const std::string_view engine = words[0].substr(2); !is_word(engine, "lua")) {
    refuse(fmt::format("ERR Could not find scripting engine '{}'", engine));
  }
  return shebang;
}

}  // namespace mayfly::store::lua
