#include "store/diagnostics/slow_log.h"

#include <fmt/format.h>

#include "store/diagnostics/shown_word.h"
#include "store/run/session.h"
#include "store/run/workspace.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

std::vector<std::string> abridged(const Command& command, Args args) {
  constexpr std::size_t most_words = 32;
  constexpr std::size_t longest_word = 128;
  const std::size_t kept = args.size() > most_words ? most_words - 1 : args.size();
  std::vector<std::string> words;
  for (std::size_t i = 0; i < kept; ++i) {
    const std::string_view word = shown_word(command, args, i);
    words.emplace_back(word.substr(0, longest_word));
    if (word.size() > longest_word) {
      words.back() += fmt::format("... ({} more bytes)", word.size() - longest_word);
    }
  }
  if (kept < args.size()) {
    words.push_back(fmt::format("... ({} more arguments)", args.size() - kept));
  }
  return words;
}

}  // namespace

void SlowLog::add(const Workspace& workspace, const Session& session, const Command& command,
                  Args args, std::chrono::microseconds took) {
  Share& share = shares_[number(workspace.core())];
  const std::uint64_t id = next_id_++;
  ++share.added;
  share.entries.push_back(
      {id, workspace.precise_now(), took, abridged(command, args), session.peer, session.name});

  const std::uint64_t length = workspace.store().settings.slowlog_length;
  if (id >= length) share.first_kept_id = std::max(share.first_kept_id, id + 1 - length);
  while (!share.entries.empty() && share.entries.front().id < share.first_kept_id) {
    share.entries.pop_front();
  }
}

std::vector<const SlowLog::Entry*> SlowLog::newest_first() const {
  std::uint64_t first_kept_id = 0;
  for (const Share& share : shares_) first_kept_id = std::max(first_kept_id, share.first_kept_id);
  std::vector<const Entry*> entries;
  for (const Share& share : shares_) {
    for (const Entry& entry : share.entries) {
      if (entry.id >= first_kept_id) entries.push_back(&entry);
    }
  }
  std::ranges::sort(entries, [](auto* a, auto* b) { return a->id > b->id; });
  return entries;
}

void SlowLog::reset() {
  for (Share& share : shares_) share.entries.clear();
}

}  // namespace mayfly::store
