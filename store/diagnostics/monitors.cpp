#include "store/diagnostics/monitors.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "store/diagnostics/shown_word.h"
#include "store/run/workspace.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// In the form that redis-cli reads back. Abseil's escapes differ from it.
void append_escaped(resp::Buffer& out, std::string_view word) {
  constexpr std::string_view special = "\\\"\n\r\t\a\b";
  constexpr std::string_view letters = "\\\"nrtab";
  const auto is_plain = [](char c) {
    return c != '\\' && c != '"' && absl::ascii_isprint(static_cast<unsigned char>(c));
  };
  while (true) {
    const std::string_view plain(word.begin(), std::ranges::find_if_not(word, is_plain));
    out.append(plain);
    if (plain.size() == word.size()) return;
    const char c = word[plain.size()];
    const std::size_t index = special.find(c);
    out.append(index == std::string_view::npos
                   ? fmt::format("\\x{:02x}", static_cast<unsigned char>(c))
                   : std::string{'\\', letters[index]});
    word.remove_prefix(plain.size() + 1);
  }
}

}  // namespace

void Monitors::add(ClientAddress client) {
  clients_.push_back(client);
  any_ = true;
}

void Monitors::remove(ClientAddress client) {
  std::erase(clients_, client);
  any_ = !clients_.empty();
}

void Monitors::show(Workspace& workspace, std::size_t& shown_bytes, Db db, std::string_view source,
                    const Command& command, Args args) const {
  // A lane's lines arrive together. Once they pass the limit they disconnect every monitor before
  // any is sent, so more would only take memory.
  const std::size_t hard = workspace.store().settings.subscriber_output.hard;
  const std::size_t limit = hard == 0 ? SIZE_MAX / 2 : hard;
  if (clients_.empty() || command.is(admin) || shown_bytes > limit) return;

  resp::Buffer& out = workspace.notices().draft();
  const std::size_t start = out.size();
  const std::size_t full = start + limit - shown_bytes;
  const std::int64_t micros = workspace.precise_now().time_since_epoch().count();
  out.append(
      fmt::format("+{}.{:06} [{} {}]", micros / 1'000'000, micros % 1'000'000, number(db), source));
  for (std::size_t i = 0; i < args.size() && out.size() < full; ++i) {
    const std::string_view word = shown_word(command, args, i).substr(0, full - out.size());
    out.append(" \"");
    append_escaped(out, word);
    out.append("\"");
  }
  out.append("\r\n");
  shown_bytes += out.size() - start;
  workspace.notices().send(Notice::Kind::push, clients_);
}

}  // namespace mayfly::store
