#include "store/command.h"

#include <fmt/format.h>

#include "store/arguments.h"
#include "store/commands/catalog.h"
#include "store/excerpt.h"

namespace mayfly::store {
namespace {

/// Finds commands by name. Open addressing on a hash that ignores letter case: this is on the path
/// of every request, and spares it a lower-case copy of the name.
class Directory {
 public:
  struct Listing {
    const Command* command = nullptr;
    bool has_subcommands = false;
    bool is_subcommand = false;
  };

  Directory() {
    for (const CatalogEntry& entry : catalog()) {
      listings_[place_of(entry.command->name)] = {entry.command, !entry.subcommands.empty(), false};
      for (const CatalogEntry& child : entry.subcommands) {
        listings_[place_of(child.command->name)] = {child.command, false, true};
      }
    }
  }

  const Listing& operator[](std::string_view name) const { return listings_[place_of(name)]; }

 private:
  static constexpr std::size_t places = 2048;
  static constexpr std::size_t longest_name = 32;

  std::size_t place_of(std::string_view name) const {
    std::size_t place = 0;
    for (const char c : name.substr(0, longest_name)) {
      place = place * 31 + static_cast<unsigned char>(c | ' ');
    }
    for (;; ++place) {
      const Command* command = listings_[place % places].command;
      if (command == nullptr || is_word(name, command->name)) return place % places;
    }
  }

  std::array<Listing, places> listings_{};
};

const Directory& directory() {
  static const Directory instance;
  return instance;
}

[[noreturn]] void refuse_unknown(Args args) {
  std::string quoted;
  for (const std::string_view arg : args.subspan(1)) {
    if (quoted.size() >= longest_excerpt) break;
    quoted += fmt::format("'{}' ", arg.substr(0, longest_excerpt - quoted.size()));
  }
  refuse(fmt::format("ERR unknown command '{}', with args beginning with: {}", excerpt(args[0]),
                     quoted));
}

const Command* subcommand(const Command& parent, std::string_view name) {
  name = excerpt(name);
  if (const Command* command = command_named(fmt::format("{}|{}", parent.name, name))) {
    return command;
  }
  refuse(fmt::format("ERR unknown subcommand '{}'. Try {} HELP.", name, typed_name(parent)));
}

}  // namespace

KeySpec::Run KeySpec::movable(Args args) const {
  if (after_streams) {
    for (std::size_t i = 1; i < args.size(); ++i) {
      if (is_word(args[i], "streams")) return {i + 1, i + 1 + (args.size() - i - 1) / 2};
      // A group or consumer may itself be called "streams".
      if (is_word(args[i], "group")) i += 2;
    }
    return {};
  }
  const std::size_t begin = count_at + 1U;
  const auto count = static_cast<std::size_t>(resp::parse_integer(args[count_at]).value_or(0));
  return count <= (args.size() - begin) / step ? Run{begin, begin + count * step} : Run{};
}

const Command* command_named(std::string_view name) { return directory()[name].command; }

const Command& resolve(Args args) {
  const auto& listing = directory()[args[0]];
  const Command* command = listing.command;
  if (command == nullptr || listing.is_subcommand) {
    refuse_unknown(args);
  }
  if (listing.has_subcommands && args.size() > 1) command = subcommand(*command, args[1]);
  if (!command->accepts(args.size())) refuse_arity(command->name);
  return *command;
}

}  // namespace mayfly::store
