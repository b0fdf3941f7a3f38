#include "apps/server/flags.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "apps/server/config/files.h"

namespace mayfly::server {
namespace {

constexpr const char* password_variable = "MAYFLY_REQUIREPASS";

std::string settings_help() {
  std::string text = "Settings, as flags or without their dashes as lines of FILE:\n";
  for (const store::Setting& setting : store::all_settings()) {
    text += fmt::format("  --{}{}{} (default \"{}\")\n      {}\n", setting.name,
                        setting.other_name.empty() ? "" : ", --", setting.other_name,
                        setting.default_value, setting.help);
  }
  return text + fmt::format("\n{} in the environment sets the password.", password_variable);
}

/// As in Redis, a flag is a line of the file: its value is every word up to the next flag.
config::Directives directives_in(std::span<const std::string> words) {
  config::Directives flags;
  for (const std::string& word : words) {
    if (word.starts_with("--")) {
      const std::size_t equals = word.find('=');
      flags.emplace_back().name = absl::AsciiStrToLower(word.substr(0, equals).substr(2));
      if (equals != std::string::npos) flags.back().values.push_back(word.substr(equals + 1));
    } else if (flags.empty()) {
      throw std::runtime_error("only one configuration file may be given, and flags start with --");
    } else {
      flags.back().values.push_back(word);
    }
  }
  config::Directives expanded;
  for (const config::Directive& flag : flags) {
    // Most likely a shell variable that is not set, which must not open the server.
    const bool is_password = flag.name == "requirepass" || flag.name == "requirepass-file";
    if (is_password && flag.values.size() == 1 && flag.values[0].empty()) {
      flag.refuse(fmt::format("--{} is empty; to have no password, leave it out", flag.name));
    }
    const auto lines = flag.name == "include" ? config::read_included(flag) : std::vector{flag};
    expanded.insert(expanded.end(), lines.begin(), lines.end());
  }
  return expanded;
}

config::Directives environment() {
  const char* const password = std::getenv(password_variable);
  if (password == nullptr) return {};
  const config::Directive directive{password_variable, "requirepass", {password}};
  if (*password == '\0') directive.refuse("is set, but empty");
  return {directive};
}

/// Of a password and a file with one, the last that was given counts.
void apply_password_file(std::span<const config::Directives> sources, store::Settings& settings) {
  const config::Directive* file = nullptr;
  for (const config::Directives& source : sources) {
    for (const config::Directive& directive : source) {
      if (directive.name == "requirepass") file = nullptr;
      if (directive.name == "requirepass-file") file = &directive;
    }
  }
  if (file == nullptr) settings.password_file.clear();
  if (settings.password_file.empty()) return;
  config::apply({{settings.password_file, "requirepass", {config::read_password(*file)}}},
                settings);
}

}  // namespace

Invocation read_flags(int argc, char** argv, store::Settings& settings) {
  CLI::App app(
      "A key store that Redis clients use unchanged, whose keys expire on time.\n"
      "FILE is in the syntax of redis.conf, and flags override it.",
      "mayfly-server [FILE]");
  // Among other words, "-h" might begin a password.
  app.set_help_flag(argc == 2 ? "-h,--help" : "--help", "Print this help and exit.");
  app.set_version_flag("--version", "mayfly-server " MAYFLY_VERSION);
  bool check = false;
  app.add_flag("--check", check,
               "Check the settings and the data in --dir and exit, without serving or writing.");
  app.allow_extras()->footer(settings_help());
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return {};
  }

  std::vector<std::string> words = app.remaining();
  config::Directives file;
  if (!words.empty() && !words[0].starts_with("--")) {
    file = config::read_file(words[0]);
    settings.config_file = std::filesystem::absolute(words[0]).lexically_normal();
    words.erase(words.begin());
  }
  const config::Directives sources[] = {std::move(file), environment(), directives_in(words)};
  Invocation invocation{check ? Task::check : Task::serve};
  for (const config::Directives& source : sources) {
    invocation.passed_over.merge(config::apply(source, settings));
  }
  apply_password_file(sources, settings);
  return invocation;
}

}  // namespace mayfly::server
