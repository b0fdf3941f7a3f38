#include "line_editor.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <editline/readline.h>

#include <clocale>
#include <cstring>
#include <memory>

namespace mayfly::cli {
namespace {

constexpr int most_history = 1000;

std::vector<std::string> known_commands;

/// The words that can stand at the cursor, in the letter case of what is typed so far.
std::vector<std::string> candidates(const std::string& before, const std::string& typed) {
  std::string parent(absl::StripAsciiWhitespace(before));
  if (!parent.empty()) parent += '|';
  const bool lower = !typed.empty() && absl::ascii_islower(static_cast<unsigned char>(typed[0]));
  std::vector<std::string> words;
  for (const std::string& command : known_commands) {
    if (!absl::StartsWithIgnoreCase(command, parent + typed)) continue;
    const std::string word = command.substr(parent.size());
    if (!word.contains('|')) words.push_back(lower ? word : absl::AsciiStrToUpper(word));
  }
  return words;
}

char** complete(const char* typed, int start, int) {
  static std::vector<std::string> left;
  left = candidates({rl_line_buffer, static_cast<std::size_t>(start)}, typed);
  // Otherwise the editor would go on to offer file names.
  rl_attempted_completion_over = 1;
  return rl_completion_matches(typed, [](const char*, int) -> char* {
    if (left.empty()) return nullptr;
    char* const word = strdup(left.back().c_str());
    left.pop_back();
    return word;
  });
}

bool may_hold_password(const std::string& line) {
  const std::string lower = absl::AsciiStrToLower(line);
  return lower.contains("auth ") || lower.contains("requirepass ");
}

}  // namespace

LineEditor::LineEditor(std::vector<std::string> commands) {
  std::setlocale(LC_CTYPE, "");
  known_commands = std::move(commands);
  rl_attempted_completion_function = complete;
  using_history();
  stifle_history(most_history);
  if (const char* home = std::getenv("HOME")) {
    history_path_ = std::string(home) + "/.mayfly_history";
    read_history(history_path_.c_str());
  }
}

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  const std::unique_ptr<char, decltype(&std::free)> typed(readline(prompt.c_str()), std::free);
  if (typed == nullptr) return std::nullopt;
  std::string line = typed.get();
  if (!line.empty() && !may_hold_password(line)) {
    add_history(typed.get());
    if (!history_path_.empty()) write_history(history_path_.c_str());
  }
  return line;
}

}  // namespace mayfly::cli
