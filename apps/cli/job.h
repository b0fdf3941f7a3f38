#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "mayfly/client.h"
#include "printer.h"

namespace mayfly::cli {

enum class Exit : std::uint8_t { success = 0, error_reply = 1, unreachable = 2, misuse = 3 };

/// What the command line asks for.
struct Job {
  enum class Kind : std::uint8_t { commands, watch, listen, tail };

  client::Options server{.name = "mayfly-cli"};
  Format format = Format::text;
  Kind kind = Kind::commands;
  /// One command. Without it, commands come from standard input.
  std::vector<std::string> words;

  /// A pattern, or a feed.
  std::string subject = "*";
  std::vector<std::string> events;
  bool all_databases = false;
  std::string group;
  std::string consumer = "mayfly-cli";
  std::uint64_t count = std::numeric_limits<std::uint64_t>::max();
};

Exit run(const Job& job);

}  // namespace mayfly::cli
