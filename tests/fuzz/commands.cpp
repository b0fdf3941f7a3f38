// Each line is a typed request, and those that follow each other are pipelined. Other lines:
//   @ 150   so many milliseconds pass
//   @ reap  the reapers run
//   @ fill  so many keys of one size appear that the last, s0 to s9, live in pooled pages
//   @       the next of three clients takes over

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>

#include "resp/numbers.h"
#include "resp/words.h"
#include "store/store.h"
#include "tests/durability/workload.h"
#include "tests/fuzz/stored.h"

namespace mayfly::fuzz {
namespace {

using test::Words;

Words words_in(std::string_view line) {
  std::string bytes(line);
  std::vector<std::string_view> words;
  return resp::split_words(bytes, words) ? Words(words.begin(), words.end()) : Words();
}

/// `parts` are separated by bars. Spaces stand around each word of the request.
bool mentions(const Words& request, std::string_view parts) {
  std::string text = " ";
  for (const std::string& word : request) text += absl::AsciiStrToLower(word) + " ";
  const auto each = split(parts, "|");
  return std::ranges::any_of(each, [&](std::string_view part) { return text.contains(part); });
}

bool lifts_bounds(const Words& request) {
  return mentions(request, "-limit|-threshold|bulk-len|shutdown");
}

/// Its outcome may depend on chance, on addresses or on the order of a table.
bool is_chancy(const Words& request) {
  return mentions(request,
                  "rand|spop|scan| keys |'keys|hkeys|hvals|hgetall|smembers|sinter |sunion |sdiff |"
                  "channels| info |memory|slowlog|latency|clock|tostring|error|pairs|next|collect");
}

class Conversation {
 public:
  explicit Conversation(std::size_t partitions) : rig_(partitions) {}

  /// Returns what the clients were told, up to the first thing that may differ between runs.
  std::string hold(const std::vector<Words>& lines) {
    for (const Words& line : lines) {
      if (line[0] == "@") {
        send();
        direct(line);
      } else if (!lifts_bounds(line)) {
        queue(line);
      }
    }
    send();
    for (int client = 1; client <= last_client_; ++client) {
      rig_.run("CLIENT UNBLOCK " + std::to_string(client), last_client_ + 1);
      if (rig_.session(client).waiter == nullptr) rig_.run("RESET", client);
    }
    rig_.wind_up();
    return heard_;
  }

 private:
  void queue(const Words& request) {
    if (comparable_ && is_chancy(request)) {
      send();
      comparable_ = false;
    }
    queued_.push_back(request);
    const store::Command* const command = store::command_named(request[0]);
    // A read may or may not find what its own pipeline added to a feed.
    const bool feeds = !rig_.store().feeds.empty() || mentions(request, "feed.create");
    if (feeds || (command != nullptr && command->is(store::may_block))) send();
  }

  void send() {
    if (queued_.empty()) return;
    int& client = clients_[turn_ % clients_.size()];
    if (rig_.session(client).waiter != nullptr) client = ++last_client_;
    hear(rig_.pipeline(std::exchange(queued_, {}), client));
    hear_mail();
  }

  void direct(const Words& line) {
    if (line.size() == 1) {
      ++turn_;
    } else if (const auto millis = resp::parse_integer(line[1])) {
      rig_.advance(store::Millis(*millis % 10'000'000'000));
    } else if (line[1] == "fill") {
      fill();
    } else {
      // Each partition's keys expire together.
      comparable_ &= rig_.store().feeds.empty() && rig_.store().subscriptions.empty();
      rig_.reap();
    }
    hear_mail();
  }

  void fill() {
    if (std::exchange(filled_, true)) return;
    Words request{"MSET"};
    for (int i = 450 * static_cast<int>(rig_.store().partition_count()); i >= 0; --i) {
      const std::string key = i < 10 ? "s" + std::to_string(i) : std::to_string(i);
      request.insert(request.end(), {key, std::string(1260 - key.size(), 'v')});
    }
    rig_.send(request, last_client_ + 1);
    comparable_ = false;
  }

  void hear_mail() {
    for (int client = 1; client <= last_client_; ++client) hear(rig_.take_mail(client));
  }

  void hear(const std::string& replies) {
    require_whole_replies(replies);
    // Each partition holds its own replies to the limit.
    comparable_ &= replies.size() < rig_.settings.normal_output.hard &&
                   !replies.contains("output-buffer-limit");
    if (comparable_) heard_ += replies;
  }

  SmallRig rig_;
  std::array<int, 3> clients_{1, 2, 3};
  int last_client_ = 3;
  std::size_t turn_ = 0;
  std::vector<Words> queued_;
  std::string heard_;
  bool comparable_ = true;
  bool filled_ = false;
};

std::vector<Words> lines_in(std::string_view input) {
  std::vector<Words> lines;
  for (const std::string_view line : split(input, "\n")) {
    if (Words words = words_in(line); !words.empty()) lines.push_back(std::move(words));
  }
  return lines;
}

void check(std::string_view input) {
  const std::vector<Words> lines = lines_in(input);
  const std::string with_one = Conversation(1).hold(lines);
  const std::string with_three = Conversation(3).hold(lines);
  require_same(with_one, with_three, "replies do not depend on the number of partitions");
}

std::string text_of(const std::vector<Words>& lines) {
  std::string text;
  for (const Words& line : lines) {
    for (const std::string& word : line) {
      const bool plain = !word.empty() && word.find_first_of(" \t\n\v\f\r'\"") == word.npos;
      text += plain ? word + " " : '"' + absl::CHexEscape(word) + "\" ";
    }
    text += '\n';
  }
  return text;
}

std::vector<Words> some_writes(test::Dice& dice) {
  static const store::Instant start = SmallRig(1).now();
  test::Workload workload(dice, start, true);
  std::vector<Words> step =
      dice.chance(10) ? std::vector<Words>{workload.blocking_write()} : workload.step();
  if (step.size() > 1) step.erase(step.begin());
  for (Words& request : step) request.resize(std::min<std::size_t>(request.size(), 280));
  return step;
}

std::string some_word(test::Dice& dice, const std::vector<Words>& lines) {
  static const Words edges = words_in(
      "'' 0 1 2 3 -1 -2 100 65536 2147483647 -2147483648 4294967296 9223372036854775807 "
      "-9223372036854775807 -9223372036854775808 4611686018427387904 9223372036854775 "
      "70368744177663 281474976710655 18446744073709551615 0-1 1-* 1e308 -0 inf -inf (1 [a (a - + "
      "* $ > ~ 18446744073709551615-18446744073709551615");
  if (dice.chance(3)) return std::string(std::size_t{16} << dice.below(7), 'w');
  return dice.pick(dice.chance(50) ? edges : lines[dice.below(lines.size())]);
}

/// Any command of the table, with as many words as it needs and keys that are in use.
Words some_command(test::Dice& dice, const std::vector<Words>& lines) {
  const auto commands = store::families()[dice.below(store::families().size())]->commands;
  const store::Command& command = commands[dice.below(commands.size())];
  Words words;
  for (const std::string_view part : split(command.name, "|")) words.emplace_back(part);
  const std::size_t spare = command.arity < 0 ? dice.below(3) : 0;
  while (words.size() < static_cast<std::size_t>(std::abs(command.arity)) + spare) {
    const Words& other = lines[dice.below(lines.size())];
    const bool key = std::ssize(words) == command.keys.first && other.size() > 1;
    words.push_back(key ? other[1] : some_word(dice, lines));
  }
  return words;
}

std::string mutate(std::string_view input, std::uint64_t seed, const Scramble& scramble) {
  test::Dice dice(seed);
  std::vector<Words> lines = lines_in(input);
  if (lines.empty()) return text_of(some_writes(dice));
  const auto somewhere = [&](auto& range) {
    return range.begin() + dice.between(1, std::ssize(range));
  };
  const auto line = somewhere(lines) - 1;
  const auto word = somewhere(*line) - 1;
  switch (dice.below(12)) {
    case 0: lines.erase(line); break;
    case 1: lines.insert(somewhere(lines), Words(*line)); break;
    case 2:
      lines.insert(line, words_in(dice.pick({"@", "@ reap", "@ 1", "@ 200", "@ 200000"})));
      break;
    case 3: {
      const std::vector<Words> more = some_writes(dice);
      lines.insert(line, more.begin(), more.end());
      break;
    }
    case 4:
    case 5: lines.insert(line + 1, some_command(dice, lines)); break;
    case 6: line->erase(word); break;
    case 7: line->insert(somewhere(*line), {scramble(""), some_word(dice, lines)}); break;
    case 8: line->insert(word + 1, scramble("")); break;
    case 9: *word = scramble(*word); break;
    default: *word = some_word(dice, lines);
  }
  return text_of(lines);
}

Inputs seeds() {
  Inputs inputs = files_in("store/rdb/dumps", "commands.txt");
  inputs.emplace_back("@ fill\nAPPEND s0 x\nPEXPIRE s1 5\nRENAME s2 s3\nCOPY s4 s5 DB 1\nDEL s6\n");
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    test::Dice dice(seed);
    std::string input = text_of(some_writes(dice));
    for (int i = 0; i < 30; ++i) input = mutate(input, dice.below(SIZE_MAX), std::identity());
    inputs.push_back(input);
  }
  return inputs;
}

}  // namespace

const Target commands_target{"commands", check, seeds, mutate};

}  // namespace mayfly::fuzz
