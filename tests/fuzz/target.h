#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mayfly::fuzz {

using Inputs = std::vector<std::string>;
/// The fuzzer's own way of changing bytes.
using Scramble = std::function<std::string(std::string)>;

/// A parser, and what it promises for any input.
struct Target {
  std::string_view name;
  /// Aborts if a promise is broken.
  void (*check)(std::string_view input);
  Inputs (*seeds)();
  /// Changes an input in a way that respects its structure, if it has one.
  std::string (*mutate)(std::string_view input, std::uint64_t seed, const Scramble&) = nullptr;
};

extern const Target requests_target, replies_target, globs_target, commands_target, scripts_target,
    patterns_target, log_target, snapshot_target, rdb_target, config_target;

void require(bool kept, std::string_view promise);
/// Shows where the two begin to differ.
void require_same(std::string_view first, std::string_view second, std::string_view promise);
/// Stricter than the product's reader, which trusts the ends of lines.
void require_whole_replies(std::string_view bytes);

std::vector<std::string_view> split(std::string_view text, std::string_view separator);
/// The contents of the files in a folder under tests/ whose names end so, in the order of the
/// names.
Inputs files_in(const std::string& folder, std::string_view ending = "");

}  // namespace mayfly::fuzz
