#pragma once

#include <string>
#include <vector>

#include "store/command.h"

namespace mayfly::store {

/// A command in its place among the others.
struct CatalogEntry {
  const Command* command;
  std::string_view group;
  /// By name, with a HELP that is derived from the rest.
  std::vector<CatalogEntry> subcommands = {};
};

/// The commands of all families that are not subcommands, by name.
std::span<const CatalogEntry> catalog();

/// "config" for "config|get", and for "config" itself.
std::string_view parent_name(const Command& command);

/// As people type it: "CONFIG GET" for "config|get".
std::string typed_name(const Command& command);

/// Refuses what follows a subcommand, and points to its HELP.
[[noreturn]] void refuse_subcommand(Args args);

}  // namespace mayfly::store
