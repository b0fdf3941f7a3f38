#pragma once

#include "store/shared/settings.h"

/// Reads settings' values from text, and writes them back. Whatever reads throws
/// std::invalid_argument with the cause, and then has changed nothing.
namespace mayfly::store::setting_values {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t unbounded = INT64_MAX;

[[noreturn]] void reject(const std::string& cause);

std::int64_t whole_number(std::string_view text);
/// As in redis.conf, "1k" is 1000 bytes and "1kb" is 1024.
std::int64_t byte_size(std::string_view text);
std::size_t within(std::int64_t value, std::int64_t least, std::int64_t most);
std::vector<std::string> words_in(std::string_view text);
/// The index of `text` among `words`, in any letter case.
std::size_t choice_of(std::string_view text, std::span<const std::string_view> words);
bool yes_or_no(std::string_view text);

template <auto member>
void set_port(Settings& settings, std::string_view text) {
  settings.*member = static_cast<std::uint16_t>(within(whole_number(text), 0, UINT16_MAX));
}

template <auto member, auto parse, std::int64_t least, std::int64_t most>
void set_number(Settings& settings, std::string_view text) {
  settings.*member = within(parse(text), least, most);
}

template <auto member>
std::string get_number(const Settings& settings) {
  return std::to_string(static_cast<std::size_t>(settings.*member));
}

template <auto member>
void set_text(Settings& settings, std::string_view text) {
  settings.*member = text;
}

template <auto member>
std::string get_text(const Settings& settings) {
  return settings.*member;
}

template <auto member, const auto& words>
void set_word(Settings& settings, std::string_view text) {
  settings.*member = words[choice_of(text, words)];
}

template <auto member>
void set_switch(Settings& settings, std::string_view text) {
  settings.*member = yes_or_no(text);
}

template <auto member>
std::string get_switch(const Settings& settings) {
  return settings.*member ? "yes" : "no";
}

void set_bind(Settings& settings, std::string_view text);
void set_dir(Settings& settings, std::string_view text);
void set_notify(Settings& settings, std::string_view text);
void set_output_limits(Settings& settings, std::string_view text);
std::string get_output_limits(const Settings& settings);
void set_appendonly(Settings& settings, std::string_view text);
void set_sync_policy(Settings& settings, std::string_view text);
std::string get_sync_policy(const Settings& settings);
void set_save_rules(Settings& settings, std::string_view text);
std::string get_save_rules(const Settings& settings);
void set_maxmemory(Settings& settings, std::string_view text);
void set_eviction_policy(Settings& settings, std::string_view text);

}  // namespace mayfly::store::setting_values
