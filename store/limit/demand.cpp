#include "store/limit/demand.h"

#include <absl/container/flat_hash_map.h>

#include "resp/numbers.h"
#include "store/limit/copies.h"
#include "store/limit/pressure.h"
#include "store/shared/settings.h"
#include "store/store.h"
#include "store/types/stream.h"

namespace mayfly::store {
namespace {

template <class Visit>
void for_each_step(const Batch& batch, const Request& request, Visit visit) {
  if (request.transaction == nullptr) return visit(*request.command, batch.args_of(request));
  for (const auto& step : request.transaction->steps) {
    visit(*step.command, request.transaction->args_of(step));
  }
}

std::size_t size_of_arguments(Args args) {
  constexpr std::size_t overhead = 32;
  std::size_t bytes = 0;
  for (const std::string_view arg : args.subspan(1)) bytes += arg.size() + overhead;
  return heap::rounded(bytes);
}

/// The length that SETRANGE pads its string to. Zero if the command will refuse the offset.
std::size_t padding_of(const Settings& settings, const Command& command, Args args) {
  if (command.name != "setrange" || args[3].empty()) return 0;
  const auto offset = static_cast<std::size_t>(resp::parse_integer(args[2]).value_or(0));
  return offset < settings.longest_value ? offset : 0;
}

/// The least by which a command that `amplifies` outgrows its arguments. A guess on the high side
/// would refuse, or evict for, a small result drawn from a large value.
std::size_t least_copied(Workspace& workspace, Db db, const Command& command, Args args) {
  const auto size_of = [&](std::string_view key) {
    const Entry entry = workspace.find(db, key);
    return entry ? footprint_of(entry) : 0;
  };
  if (command.name == "copy") return size_of(args[1]);

  std::size_t sources = 0;
  std::size_t largest = 0;
  command.keys.for_each(args, [&](const std::string_view& key) {
    if (&key == &args[1]) return;
    ++sources;
    largest = std::max(largest, size_of(key));
  });
  const bool whole = command.name == "zrangestore"
                         ? args.size() == 5 && args[3] == "0" && args[4] == "-1"
                         : sources == 1 || command.name.ends_with("unionstore");
  const std::size_t result =
      whole ? largest : padding_of(workspace.store().settings, command, args);
  return result - std::min(result, size_of(args[1]));
}

/// A feed that has filled the store can be drained only by those who may join it.
bool joins_feed(Workspace& workspace, Db db, const Command& command, Args args) {
  if (!command.name.starts_with("xgroup|")) return false;
  const Entry entry = workspace.find(db, args[2]);
  return entry && entry.type() == Type::stream && entry.box<Stream>()->is_feed();
}

/// Adds up what feeds copy of the values that the steps of one request leave.
class FeedCopies {
 public:
  FeedCopies(Workspace& workspace, Db db) : workspace_(workspace), db_(db) {}

  /// `growth` is what the step itself takes.
  std::size_t of_step(const Command& command, Args args, std::size_t growth) {
    if (workspace_.store().pressure->copying_feeds == 0 || only_reads_or_removes(command, args)) {
      return 0;
    }
    std::size_t bytes = 0;
    command.keys.for_each(args, [&](const std::string_view& key) {
      if (command.is(amplifies) && &key != &args[command.name == "copy" ? 2 : 1]) return;
      const std::size_t copies = copies_of(workspace_, db_, command, key);
      if (copies == 0) return;
      std::size_t& size = size_of(key);
      if (states_its_value(command)) {
        size = command.keys.step == 2 ? size_of_arguments({&key - 1, 3}) : growth;
      } else {
        size += growth;
      }
      bytes += copies * size;
    });
    return bytes;
  }

 private:
  static bool only_reads_or_removes(const Command& command, Args args) {
    if (command.name == "getex") return args.size() == 2;
    return (command.name == "expire" || command.name == "pexpire") &&
           resp::parse_integer(args[2]).value_or(0) <= 0;
  }

  std::size_t& size_of(std::string_view key) {
    const auto [place, is_new] = sizes_.try_emplace(key);
    if (!is_new) return place->second;
    if (const Entry entry = workspace_.find(db_, key)) place->second = footprint_of(entry);
    return place->second;
  }

  Workspace& workspace_;
  Db db_;
  /// After the steps so far.
  absl::flat_hash_map<std::string_view, std::size_t> sizes_;
};

}  // namespace

std::size_t stated_demand(const Batch& batch, const Request& request) {
  std::size_t bytes = 0;
  for_each_step(batch, request, [&](const Command& command, Args args) {
    if (request.transaction != nullptr && !can_grow(command.traits)) return;
    bytes += size_of_arguments(args) +
             (command.is(amplifies) ? padding_of(batch.store().settings, command, args) : 0);
  });
  return bytes;
}

std::uint32_t traits_with_feeds(const Store& store, const Request& request, std::uint32_t traits) {
  if ((traits & writes) == 0 || store.pressure->copying_feeds == 0) return traits;
  // Each step may copy again, so a transaction is always measured at its turn.
  if (request.transaction != nullptr) return traits | may_grow;
  const Command& command = *request.command;
  return may_be_copied(command) && !states_its_value(command) ? traits | amplifies : traits;
}

std::optional<std::size_t> demand_of(Workspace& workspace, const Batch& batch,
                                     const Request& request) {
  std::size_t bytes = 0;
  FeedCopies copies(workspace, request.db);
  for_each_step(batch, request, [&](const Command& command, Args args) {
    std::size_t growth = 0;
    if (can_grow(command.traits) && !joins_feed(workspace, request.db, command, args)) {
      growth = size_of_arguments(args) +
               (command.is(amplifies) ? least_copied(workspace, request.db, command, args) : 0);
    }
    bytes += growth + copies.of_step(command, args, growth);
  });
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

bool is_copied(Workspace& workspace, Db db, const Command& command, Args args) {
  return FeedCopies(workspace, db).of_step(command, args, 0) > 0;
}

std::size_t footprint_of(const Record& record) {
  constexpr std::size_t in_roster_and_index = 2 * sizeof(void*);
  return record.allocated_bytes() + in_roster_and_index +
         (record.box() != nullptr ? record.box()->footprint() : 0);
}

}  // namespace mayfly::store
