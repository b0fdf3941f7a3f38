#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "store/call.h"
#include "store/diagnostics/diagnostics.h"
#include "store/excerpt.h"
#include "store/glob.h"
#include "store/limit/room.h"
#include "store/run/session.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

void config_get(Call& call) {
  std::vector<std::string> patterns(call.args.begin() + 2, call.args.end());
  for (std::string& pattern : patterns) absl::AsciiStrToLower(&pattern);
  const std::size_t mark = call.reply.mark();
  std::size_t count = 0;
  for (const Setting& setting : all_settings()) {
    for (const std::string_view name : {setting.name, setting.other_name}) {
      const auto matches = [&](const auto& pattern) { return glob_matches(pattern, name); };
      if (name.empty() || std::ranges::none_of(patterns, matches)) continue;
      call.reply.bulk(name);
      call.reply.bulk(setting.get(call.store().settings));
      ++count;
    }
  }
  call.reply.map_at(mark, count);
}

[[noreturn]] void refuse_setting(std::string_view name, std::string_view cause) {
  refuse(
      fmt::format("ERR CONFIG SET failed (possibly related to argument '{}') - {}", name, cause));
}

void config_set(Call& call) {
  if (call.args.size() % 2 != 0) refuse_syntax();
  std::vector<const Setting*> chosen;
  for (std::size_t i = 2; i < call.args.size(); i += 2) {
    const std::string_view name = call.args[i];
    const Setting* const setting = setting_named(name);
    if (setting == nullptr) {
      refuse(fmt::format("ERR Unknown option or number of arguments for CONFIG SET - '{}'",
                         excerpt(name)));
    }
    if (setting->change == Setting::Change::at_start) {
      refuse_setting(name, "can't set immutable config");
    }
    if (std::ranges::contains(chosen, setting)) {
      refuse_setting(name, "duplicate parameter");
    }
    chosen.push_back(setting);
  }

  // Trying the values elsewhere first makes the change all or nothing.
  Settings trial;
  for (Settings* const settings : {&trial, &call.store().settings}) {
    settings->files_fixed = call.store().settings.files_fixed;
    settings->needs_password = call.store().settings.needs_password;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      try {
        chosen[i]->set(*settings, call.args[3 + 2 * i]);
      } catch (const std::invalid_argument& cause) {
        refuse_setting(chosen[i]->name, cause.what());
      }
    }
  }
  review_limit(call.store());
  call.store().host.settings_changed();
  call.reply.ok();
}

void config_rewrite(Call& call) {
  const std::string& file = call.store().settings.config_file;
  if (file.empty()) refuse("ERR The server is running without a config file");
  refuse(
      fmt::format("ERR Mayfly never rewrites its configuration: edit {} to keep a change", file));
}

void config_resetstat(Call& call) {
  call.store().reset_totals();
  call.store().diagnostics->commands.reset();
  call.store().diagnostics->errors.reset();
  call.reply.ok();
}

void tell_time(Call& call) {
  const std::int64_t micros = call.workspace.precise_now().time_since_epoch().count();
  call.reply.array(2);
  call.reply.bulk(resp::NumberText(micros / 1'000'000).view());
  call.reply.bulk(resp::NumberText(micros % 1'000'000).view());
}

void shut_down(Call& call) {
  using enum Persistence::AtExit;
  Persistence& persistence = call.store().persistence;
  auto choice = as_needed;
  for (Options options(call.args, 1); !options.done();) {
    if (options.take("abort")) refuse("ERR No shutdown in progress.");
    if (choice != skip_snapshot && options.take("save")) {
      choice = take_snapshot;
    } else if (choice != take_snapshot && options.take("nosave")) {
      choice = skip_snapshot;
    } else if (!options.take("now") && !options.take("force")) {
      refuse_syntax();
    }
  }
  if (call.store().script.busy && choice != skip_snapshot) refuse(busy_with_script);
  if (choice == take_snapshot && !persistence.has_files) refuse(no_files);
  persistence.at_exit = choice;
  call.store().host.shut_down();
  call.session().quitting = true;
}

constexpr std::uint32_t configures = admin | everywhere | not_in_scripts;

constexpr Command commands[] = {
    {"config", nullptr, at_least(2), no_keys, 0, "Read and change settings."},
    {"config|get", config_get, at_least(3), no_keys, admin | not_in_scripts,
     "Return the settings whose names match patterns."},
    {"config|set", config_set, at_least(4), no_keys, configures | secret,
     "Change settings: all of those given, or none.", "`port` and `bind` are fixed at start."},
    {"config|rewrite", config_rewrite, exactly(2), no_keys, admin | not_in_scripts,
     "Say which file to edit, to make a change last.",
     "Always an error: the server never writes its configuration."},
    {"config|resetstat", config_resetstat, exactly(2), no_keys, configures,
     "Start INFO's counts again from zero."},
    {"time", tell_time, exactly(1), no_keys, fast, "Return the Unix time, to the microsecond."},
    {"shutdown", shut_down, at_least(1), no_keys,
     admin | local | while_busy | not_in_scripts | not_in_transactions,
     "Send the replies that are owed, and stop the server.",
     "No FAILOVER. If the last snapshot fails, the server still stops, with exit status 1."},
};

}  // namespace

extern const Family server_family{"server", commands};

}  // namespace mayfly::store
