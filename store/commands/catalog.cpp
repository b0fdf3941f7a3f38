#include "store/commands/catalog.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <deque>

#include "store/call.h"

namespace mayfly::store {
namespace {

/// The entry of the command, or of its parent.
template <class Entries>
auto& entry_for(Entries& entries, const Command& command) {
  return *std::ranges::find_if(entries, [&](const CatalogEntry& entry) {
    return entry.command->name == parent_name(command);
  });
}

void help(Call& call) {
  const auto entries = catalog();
  const CatalogEntry& parent = entry_for(entries, call.command);
  call.reply.array(1 + 2 * parent.subcommands.size());
  call.reply.status(typed_name(*parent.command) + " <subcommand> [<arg> ...]. Subcommands are:");
  for (const CatalogEntry& entry : parent.subcommands) {
    call.reply.status(typed_name(*entry.command).substr(parent.command->name.size() + 1));
    call.reply.status("    " + std::string(entry.command->summary));
  }
}

void sort_by_name(std::vector<CatalogEntry>& entries) {
  std::ranges::sort(entries,
                    [](const auto& a, const auto& b) { return a.command->name < b.command->name; });
}

struct Catalog {
  Catalog() {
    std::vector<CatalogEntry> children;
    for (const Family* family : families()) {
      for (const Command& command : family->commands) {
        (parent_name(command) == command.name ? entries : children)
            .push_back({&command, family->group});
      }
    }
    for (const CatalogEntry& child : children) {
      entry_for(entries, *child.command).subcommands.push_back(child);
    }
    for (CatalogEntry& entry : entries) {
      if (!entry.subcommands.empty()) add_help(entry);
      sort_by_name(entry.subcommands);
    }
    sort_by_name(entries);
  }

  void add_help(CatalogEntry& parent) {
    help_names.push_back(std::string(parent.command->name) + "|help");
    helps.push_back({help_names.back(), help, exactly(2), no_keys, 0, "List the subcommands."});
    parent.subcommands.push_back({&helps.back(), parent.group});
  }

  std::vector<CatalogEntry> entries;
  std::deque<std::string> help_names;
  std::deque<Command> helps;
};

}  // namespace

std::span<const CatalogEntry> catalog() {
  static const Catalog instance;
  return instance.entries;
}

void refuse_subcommand(Args args) {
  refuse(fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
                     args[1], typed_name(*command_named(args[0]))));
}

std::string_view parent_name(const Command& command) {
  return command.name.substr(0, command.name.find('|'));
}

std::string typed_name(const Command& command) {
  std::string name(command.name);
  absl::AsciiStrToUpper(&name);
  std::ranges::replace(name, '|', ' ');
  return name;
}

}  // namespace mayfly::store
