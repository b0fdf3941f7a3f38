#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "store/call.h"
#include "store/commands/catalog.h"
#include "store/glob.h"

namespace mayfly::store {
namespace {

using Names = std::vector<std::string>;

template <class Visit>
void for_each_entry(Visit visit) {
  for (const CatalogEntry& entry : catalog()) {
    visit(entry);
    for (const CatalogEntry& child : entry.subcommands) visit(child);
  }
}

const CatalogEntry* entry_named(std::string_view name) {
  const Command* const command = command_named(name);
  const CatalogEntry* found = nullptr;
  for_each_entry([&](const CatalogEntry& entry) {
    if (entry.command == command) found = &entry;
  });
  return found;
}

bool has_movable_keys(const KeySpec& keys) { return keys.count_at > 0 || keys.after_streams; }

Names flags_of(const Command& command) {
  constexpr std::pair<Trait, std::string_view> names[] = {{writes, "write"},
                                                          {reads, "readonly"},
                                                          {grows, "denyoom"},
                                                          {admin, "admin"},
                                                          {not_in_scripts, "noscript"},
                                                          {may_block, "blocking"},
                                                          {fast, "fast"},
                                                          {not_in_transactions, "no_multi"}};
  Names flags;
  for (const auto& [trait, name] : names) {
    if (command.is(trait)) flags.emplace_back(name);
  }
  if (has_movable_keys(command.keys)) flags.emplace_back("movablekeys");
  return flags;
}

Names categories_of(const CatalogEntry& entry) {
  const Command& command = *entry.command;
  Names names;
  if (entry.group == "generic") names.emplace_back("@keyspace");
  if (command.is(reads)) names.emplace_back("@read");
  if (command.is(writes)) names.emplace_back("@write");
  if (entry.group == "sorted-set") {
    names.emplace_back("@sortedset");
  } else if (entry.group == "transactions") {
    names.emplace_back("@transaction");
  } else if (entry.group != "generic" && entry.group != "server") {
    names.push_back(fmt::format("@{}", entry.group));
  }
  if (command.is(admin)) names.emplace_back("@admin");
  names.emplace_back(command.is(fast) ? "@fast" : "@slow");
  if (command.is(may_block)) names.emplace_back("@blocking");
  return names;
}

void write_statuses(resp::Writer& reply, const Names& names) {
  reply.set(names.size());
  for (const std::string& name : names) reply.status(name);
}

/// One step of a key specification: where to begin, or how to find the keys from there.
struct Search {
  std::string_view type;
  std::vector<std::pair<std::string_view, int>> numbers;
  std::string_view keyword = {};
};

void write_search(resp::Writer& reply, std::string_view step, const Search& search) {
  reply.bulk(step);
  reply.map(2);
  reply.bulk("type");
  reply.bulk(search.type);
  reply.bulk("spec");
  reply.map(search.numbers.size() + (search.keyword.empty() ? 0 : 1));
  if (!search.keyword.empty()) {
    reply.bulk("keyword");
    reply.bulk(search.keyword);
  }
  for (const auto& [name, value] : search.numbers) {
    reply.bulk(name);
    reply.integer(value);
  }
}

void write_key_specs(resp::Writer& reply, const Command& command) {
  const auto write = [&](const Search& begin, const Search& find) {
    reply.map(3);
    reply.bulk("flags");
    write_statuses(reply,
                   command.is(writes) ? Names{"RW", "access", "update"} : Names{"RO", "access"});
    write_search(reply, "begin_search", begin);
    write_search(reply, "find_keys", find);
  };
  const KeySpec& keys = command.keys;
  reply.set((keys.first > 0 ? 1U : 0U) + (has_movable_keys(keys) ? 1U : 0U));
  if (keys.first > 0) {
    const int last = keys.last < 0 ? keys.last : keys.last - keys.first;
    write({"index", {{"index", keys.first}}},
          {"range", {{"lastkey", last}, {"keystep", keys.step}, {"limit", 0}}});
  }
  if (keys.after_streams) {
    write({"keyword", {{"startfrom", 1}}, "STREAMS"},
          {"range", {{"lastkey", -1}, {"keystep", 1}, {"limit", 2}}});
  } else if (keys.count_at > 0) {
    write({"index", {{"index", keys.count_at}}},
          {"keynum", {{"keynumidx", 0}, {"firstkey", 1}, {"keystep", keys.step}}});
  }
}

void write_info(resp::Writer& reply, const CatalogEntry& entry) {
  const Command& command = *entry.command;
  reply.array(10);
  reply.bulk(command.name);
  reply.integer(command.arity);
  write_statuses(reply, flags_of(command));
  reply.integer(command.keys.first);
  reply.integer(command.keys.last);
  reply.integer(command.keys.first > 0 ? command.keys.step : 0);
  write_statuses(reply, categories_of(entry));
  reply.set(0);  // Tips, which are for clusters.
  write_key_specs(reply, command);
  entry.subcommands.empty() ? reply.set(0) : reply.array(entry.subcommands.size());
  for (const CatalogEntry& child : entry.subcommands) write_info(reply, child);
}

void write_docs(resp::Writer& reply, const CatalogEntry& entry) {
  reply.bulk(entry.command->name);
  reply.map(entry.subcommands.empty() ? 2 : 3);
  reply.bulk("summary");
  reply.bulk(entry.command->summary);
  reply.bulk("group");
  reply.bulk(entry.group);
  if (entry.subcommands.empty()) return;
  reply.bulk("subcommands");
  reply.map(entry.subcommands.size());
  for (const CatalogEntry& child : entry.subcommands) write_docs(reply, child);
}

/// Those that the call names, with null for an unknown one, or else all.
std::vector<const CatalogEntry*> asked_for(const Call& call) {
  std::vector<const CatalogEntry*> entries;
  for (std::size_t i = 2; i < call.args.size(); ++i) entries.push_back(entry_named(call.args[i]));
  if (!entries.empty()) return entries;
  for (const CatalogEntry& entry : catalog()) entries.push_back(&entry);
  return entries;
}

void info(Call& call) {
  const auto entries = asked_for(call);
  call.reply.array(entries.size());
  for (const CatalogEntry* entry : entries) {
    call.check_reply_size();
    entry != nullptr ? write_info(call.reply, *entry) : call.reply.null();
  }
}

void docs(Call& call) {
  auto entries = asked_for(call);
  std::erase(entries, nullptr);
  call.reply.map(entries.size());
  for (const CatalogEntry* entry : entries) {
    call.check_reply_size();
    write_docs(call.reply, *entry);
  }
}

void count(Call& call) { call.reply.integer(catalog().size()); }

std::function<bool(const CatalogEntry&)> to_filter(Args args) {
  Options options(args, 2);
  if (options.done()) return [](const CatalogEntry&) { return true; };
  if (args.size() != 5 || !options.take("filterby")) refuse_syntax();
  std::string value(args[4]);
  absl::AsciiStrToLower(&value);
  if (options.take("module")) return [](const CatalogEntry&) { return false; };
  if (options.take("pattern")) {
    return [value](const CatalogEntry& entry) { return glob_matches(value, entry.command->name); };
  }
  if (!options.take("aclcat")) refuse_syntax();
  return [value](const CatalogEntry& entry) {
    const Names categories = categories_of(entry);
    return std::ranges::contains(categories, "@" + value);
  };
}

void list(Call& call) {
  const auto wanted = to_filter(call.args);
  std::vector<std::string_view> names;
  for_each_entry([&](const CatalogEntry& entry) {
    if (wanted(entry)) names.push_back(entry.command->name);
  });
  call.reply.bulks(names);
}

void getkeys(Call& call) {
  const Args args = call.args.subspan(2);
  const CatalogEntry* entry = entry_named(args[0]);
  if (entry != nullptr && !entry->subcommands.empty() && args.size() > 1) {
    entry = entry_named(fmt::format("{}|{}", args[0], args[1]));
  }
  if (entry == nullptr) refuse("ERR Invalid command specified");
  const Command& command = *entry->command;
  if (command.keys.first == 0 && !has_movable_keys(command.keys)) {
    refuse("ERR The command has no key arguments");
  }
  if (!command.accepts(args.size())) {
    refuse("ERR Invalid number of arguments specified for command");
  }
  std::vector<std::string_view> keys;
  command.keys.for_each(args, [&](std::string_view key) { keys.push_back(key); });
  if (keys.empty() && entry->group != "scripting") {
    refuse("ERR Invalid arguments specified for command");
  }
  call.reply.bulks(keys);
}

constexpr Command commands[] = {
    {"command", info, at_least(1), no_keys, 0, "Describe every command.", "No GETKEYSANDFLAGS."},
    {"command|count", count, exactly(2), no_keys, 0, "Count the commands."},
    {"command|info", info, at_least(2), no_keys, 0,
     "Give commands' arities, flags and key positions.",
     "Fewer flags and categories, and no tips. Every key of a write is marked as read and "
     "written."},
    {"command|docs", docs, at_least(2), no_keys, 0, "Give commands' summaries.",
     "No arguments, history or complexity."},
    {"command|getkeys", getkeys, at_least(3), no_keys, 0, "Pick the keys out of a command."},
    {"command|list", list, at_least(2), no_keys, 0, "List the commands' names."},
};

}  // namespace

extern const Family introspection_family{"server", commands};

}  // namespace mayfly::store
