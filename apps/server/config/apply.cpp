#include "apps/server/config/apply.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "apps/server/config/foreign.h"
#include "store/shared/setting_values.h"

namespace mayfly::config {
namespace {

using store::Setting;

const std::map<std::string, const Foreign*>& foreign_by_name() {
  static const auto index = [] {
    std::map<std::string, const Foreign*> names;
    for (const Foreign& foreign : foreign_directives()) {
      for (const auto& name : store::setting_values::words_in(foreign.names))
        names[name] = &foreign;
    }
    return names;
  }();
  return index;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// Empty if no name is near.
std::string_view nearest_name(std::string_view typed) {
  std::vector<std::string_view> names{"include"};
  for (const Setting& setting : store::all_settings()) names.push_back(setting.name);
  for (const auto& entry : foreign_by_name()) names.push_back(entry.first);
  const std::string_view nearest = std::ranges::min(
      names, {}, [&](std::string_view name) { return edit_distance(typed, name); });
  return edit_distance(typed, nearest) <= std::min<std::size_t>(typed.size() / 2, 2) ? nearest : "";
}

/// As the user wrote it: a flag has its dashes.
std::string spelt(const Directive& directive, std::string_view name) {
  return fmt::format("{}{}", directive.place.empty() ? "--" : "", name);
}

[[noreturn]] void refuse_named(const Directive& directive, std::string_view cause) {
  directive.refuse(fmt::format("{}: {}", spelt(directive, directive.name), cause));
}

/// The word may be a password that strayed onto its own line, or is glued to a name. So it is
/// quoted only if it looks like a name and is used like one.
[[noreturn]] void refuse_unknown(const Directive& directive) {
  constexpr std::size_t longest_name = 64;
  const std::string& word = directive.name;
  const std::string stem = word.substr(
      0, std::min(word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_"), longest_name));
  const std::string_view nearest = nearest_name(stem);
  if (stem != word && nearest == stem && !stem.empty()) {
    directive.refuse(fmt::format("{} must be followed by a plain space or a tab", nearest));
  }
  const bool quoted = stem == word && (directive.place.empty() || !directive.values.empty()) &&
                      !(word.starts_with("requirepass") && nearest.empty());
  directive.refuse(
      fmt::format("{} is not a setting{}", quoted ? spelt(directive, word) : "the first word",
                  nearest.empty() ? "" : "; did you mean " + spelt(directive, nearest) + "?"));
}

std::string value_of(const Directive& directive) {
  if (directive.values.empty()) refuse_named(directive, "needs a value");
  if (std::any_of(directive.values.begin() + 1, directive.values.end(),
                  [](const std::string& word) { return word.starts_with('#'); })) {
    refuse_named(directive, "a comment needs a line of its own");
  }
  return fmt::format("{}", fmt::join(directive.values, " "));
}

void pass_over(const Directive& directive) {
  const auto known = foreign_by_name().find(directive.name);
  if (known == foreign_by_name().end()) refuse_unknown(directive);
  const Foreign& foreign = *known->second;
  const std::string value = absl::AsciiStrToLower(value_of(directive));
  const bool harmless = !value.contains('|') &&
                        fmt::format("|{}", foreign.harmless).contains(fmt::format("|{}|", value));
  if (!foreign.objection.empty() && !harmless) {
    refuse_named(directive, fmt::format("not supported: {}", foreign.objection));
  }
}

/// `so_far` is what the same source has given for the setting.
void set(const Setting& setting, const Directive& directive, std::string& so_far,
         store::Settings& settings) {
  const std::string value = value_of(directive);
  if (directive.values.size() > 1 && !setting.is(Setting::list)) {
    // What follows may be a password whose flag lost its dashes.
    refuse_named(directive,
                 setting.is(Setting::secret) || absl::AsciiStrToLower(value).contains("pass")
                     ? "takes one value: quote one that has spaces"
                     : fmt::format("takes one value, but {:?} follows it", directive.values[1]));
  }
  if (!setting.is(Setting::secret) && value.contains('\0')) {
    refuse_named(directive, "the value has a zero byte");
  }
  constexpr std::size_t longest_list = 4096;
  const bool adds = setting.is(Setting::accumulates) && !value.empty();
  so_far = adds ? so_far + " " + value : value;
  if (adds && so_far.size() > longest_list) refuse_named(directive, "is repeated too often");
  try {
    setting.set(settings, so_far);
  } catch (const std::invalid_argument& error) {
    refuse_named(directive, error.what());
  }
}

}  // namespace

PassedOver apply(const Directives& directives, store::Settings& settings) {
  PassedOver passed_over;
  std::map<const Setting*, std::string> given;
  for (const Directive& directive : directives) {
    if (const Setting* const setting = store::setting_named(directive.name)) {
      set(*setting, directive, given[setting], settings);
    } else {
      pass_over(directive);
      passed_over.insert(directive.name);
    }
  }
  return passed_over;
}

}  // namespace mayfly::config
