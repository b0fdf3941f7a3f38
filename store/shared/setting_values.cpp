#include "store/shared/setting_values.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <stdexcept>

#include "store/arguments.h"

namespace mayfly::store::setting_values {
namespace {

constexpr std::string_view sync_policies[] = {"always", "everysec", "no"};

/// Null for replicas, of which there are none to limit.
OutputLimit* output_limit_of(Settings& settings, std::string_view client_class) {
  if (is_word(client_class, "normal")) return &settings.normal_output;
  if (is_word(client_class, "pubsub")) return &settings.subscriber_output;
  if (is_word(client_class, "replica") || is_word(client_class, "slave")) return nullptr;
  reject("Invalid client class specified in buffer limit configuration.");
}

}  // namespace

void reject(const std::string& cause) { throw std::invalid_argument(cause); }

std::int64_t whole_number(std::string_view text) {
  const auto value = resp::parse_integer(text);
  if (!value) reject("argument couldn't be parsed into an integer");
  return *value;
}

std::int64_t byte_size(std::string_view text) {
  constexpr std::pair<std::string_view, std::int64_t> units[] = {
      {"", 1},        {"b", 1},         {"k", 1000},          {"kb", 1 << 10},
      {"m", 1000000}, {"mb", mebibyte}, {"g", 1'000'000'000}, {"gb", 1 << 30}};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto amount = resp::parse_integer(digits);
  for (const auto& [unit, bytes] : units) {
    if (amount && is_word(text.substr(digits.size()), unit) && *amount <= unbounded / bytes) {
      return *amount * bytes;
    }
  }
  reject("argument must be a memory value");
}

std::size_t within(std::int64_t value, std::int64_t least, std::int64_t most) {
  if (value < least || value > most) {
    reject(fmt::format("argument must be between {} and {} inclusive", least, most));
  }
  return static_cast<std::size_t>(value);
}

std::vector<std::string> words_in(std::string_view text) {
  return absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
}

void set_bind(Settings& settings, std::string_view text) {
  if (words_in(text).empty()) reject("argument must name at least one address");
  settings.bind = words_in(text);
}

void set_dir(Settings& settings, std::string_view text) {
  if (text.empty()) reject("argument must name a folder");
  settings.dir = text;
}

void set_notify(Settings& settings, std::string_view text) {
  const auto flags = NotifyFlags::parse(text);
  if (!flags) reject("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.");
  settings.notify = *flags;
}

void set_output_limits(Settings& settings, std::string_view text) {
  const std::vector<std::string> words = words_in(text);
  if (words.empty() || words.size() % 4 != 0) {
    reject("Wrong number of arguments in buffer limit configuration.");
  }
  for (const bool checked : {false, true}) {
    for (std::size_t i = 0; i < words.size(); i += 4) {
      OutputLimit* const limit = output_limit_of(settings, words[i]);
      const std::int64_t hard = byte_size(words[i + 1]);
      const std::int64_t soft = byte_size(words[i + 2]);
      const std::size_t seconds = within(whole_number(words[i + 3]), 0, INT32_MAX);
      if (!checked || limit == nullptr) continue;
      limit->hard = static_cast<std::size_t>(hard);
      limit->soft = static_cast<std::size_t>(soft);
      limit->soft_seconds = static_cast<std::int64_t>(seconds);
    }
  }
}

std::string get_output_limits(const Settings& settings) {
  const auto text = [](const OutputLimit& limit) {
    return fmt::format("{} {} {}", limit.hard.load(), limit.soft.load(), limit.soft_seconds.load());
  };
  return fmt::format("normal {} pubsub {}", text(settings.normal_output),
                     text(settings.subscriber_output));
}

std::size_t choice_of(std::string_view text, std::span<const std::string_view> words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (is_word(text, words[i])) return i;
  }
  reject(fmt::format("argument(s) must be one of the following: {}", fmt::join(words, ", ")));
}

bool yes_or_no(std::string_view text) {
  constexpr std::string_view answers[] = {"yes", "no"};
  return choice_of(text, answers) == 0;
}

void set_appendonly(Settings& settings, std::string_view text) {
  const bool wanted = yes_or_no(text);
  if (settings.files_fixed && settings.files_fixed->log != wanted) {
    reject("it changes only with a restart");
  }
  settings.appendonly = wanted;
}

void set_sync_policy(Settings& settings, std::string_view text) {
  settings.sync_policy = static_cast<Settings::SyncPolicy>(choice_of(text, sync_policies));
}

std::string get_sync_policy(const Settings& settings) {
  return std::string(sync_policies[static_cast<std::size_t>(settings.sync_policy.load())]);
}

void set_save_rules(Settings& settings, std::string_view text) {
  const std::vector<std::string> words = words_in(text);
  if (words.size() % 2 != 0) reject("Invalid save parameters");
  std::vector<Settings::SaveRule> rules;
  for (std::size_t i = 0; i < words.size(); i += 2) {
    rules.push_back({std::chrono::seconds(within(whole_number(words[i]), 1, INT32_MAX)),
                     within(whole_number(words[i + 1]), 0, unbounded)});
  }
  if (settings.files_fixed && !settings.files_fixed->any && !rules.empty()) {
    reject("this server was started to write no files");
  }
  settings.save_rules = rules;
}

std::string get_save_rules(const Settings& settings) {
  std::vector<std::uint64_t> numbers;
  for (const auto& [period, changes] : settings.save_rules) {
    numbers.insert(numbers.end(), {static_cast<std::uint64_t>(period.count()), changes});
  }
  return fmt::format("{}", fmt::join(numbers, " "));
}

void set_maxmemory(Settings& settings, std::string_view text) {
  if (text.ends_with('%')) {
    settings.maxmemory_percent = within(whole_number(text.substr(0, text.size() - 1)), 1, 100);
    return;
  }
  settings.maxmemory = static_cast<std::size_t>(byte_size(text));
  settings.maxmemory_percent = 0;
}

void set_eviction_policy(Settings& settings, std::string_view text) {
  std::vector<std::string_view> names;
  for (const Eviction::Policy& policy : Eviction::policies) names.push_back(policy.name);
  settings.eviction.chosen = choice_of(text, names);
}

}  // namespace mayfly::store::setting_values
