#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "store/basics.h"

namespace mayfly::store {

class Call;

/// Where a command's keys stand among its arguments.
struct KeySpec {
  /// A fixed run of keys. A negative `last` counts from the end; `first` is 0 if there is none.
  std::int8_t first = 0;
  std::int8_t last = 0;
  std::uint8_t step = 1;
  /// The argument, if any, that says how many keys follow it.
  std::uint8_t count_at = 0;
  /// The keys are the first half of what follows the word STREAMS.
  bool after_streams = false;

  struct Run {
    std::size_t first = 0;
    std::size_t end = 0;
  };
  /// The keys that do not stand at fixed places. Empty if the arguments are malformed.
  Run movable(Args args) const;

  template <class Visit>
  void for_each(Args args, Visit visit) const {
    if (first > 0) {
      const std::size_t end = (last < 0 ? args.size() : 0) + static_cast<std::size_t>(last + 1);
      for (std::size_t i = static_cast<std::uint8_t>(first); i < end; i += step) visit(args[i]);
    }
    if (count_at == 0 && !after_streams) return;
    const Run run = movable(args);
    for (std::size_t i = run.first; i < run.end; i += step) visit(args[i]);
  }
};

inline constexpr KeySpec no_keys{};
inline constexpr KeySpec first_key{1, 1};
inline constexpr KeySpec second_key{2, 2};
inline constexpr KeySpec two_keys{1, 2};
inline constexpr KeySpec all_keys{1, -1};
inline constexpr KeySpec all_keys_but_last{1, -2};
inline constexpr KeySpec keys_with_values{1, -1, 2};
inline constexpr KeySpec key_then_counted_keys{1, 1, 1, 2};
inline constexpr KeySpec stream_keys{0, 0, 1, 0, true};
constexpr KeySpec counted_keys(std::uint8_t count_at, std::uint8_t step = 1) {
  return {0, 0, step, count_at};
}

/// Arities count the command's name, and are written as COMMAND reports them.
constexpr int exactly(int words) { return words; }
constexpr int at_least(int words) { return -words; }

enum Trait : std::uint32_t {
  /// Reads keys and changes none.
  reads = 1U << 0,
  writes = 1U << 1,
  /// A write that may need more memory.
  grows = 1U << 2 | writes,
  fast = 1U << 3,
  /// As quick as a `fast` command, though COMMAND does not say so because Valkey's does not.
  brief = 1U << 30,
  admin = 1U << 4,
  not_in_scripts = 1U << 5,
  /// May call `Call::block`.
  may_block = 1U << 6,
  /// Only if the word BLOCK is among its arguments. Without it, a pipeline can share one batch.
  blocks_if_told = 1U << 22 | may_block,
  /// Allowed on a RESP2 connection that is subscribed.
  while_subscribed = 1U << 7,
  not_in_transactions = 1U << 8,
  /// Runs at once between MULTI and EXEC instead of being queued.
  not_queued = 1U << 9,

  // Where it runs. By default that is wherever its keys are.

  /// Touches only its own session, so it runs on the client's core as soon as it is read.
  local = 1U << 10,
  /// And leaves the session as it is, so a transaction with it need not run `alone`.
  local_and_harmless = 1U << 23 | local,
  /// Holds every partition. Only such a command may change what the partitions share.
  everywhere = 1U << 11,
  /// Holds every partition, and the client's next command waits, so it may change the session.
  alone = 1U << 12 | everywhere,
  /// Also gets a description of every client, in `Call::clients`.
  lists_clients = 1U << 13 | alone,

  // Treats each key by itself, so it can be split by key and run on its partitions in parallel.
  // The traits differ in how the replies are joined.

  split_summing = 1U << 14,
  split_listing = 1U << 15,
  split_ok = 1U << 16,

  // EXEC and WATCH, which get a Transaction in `Caller::transaction`.

  runs_transaction = 1U << 17 | not_queued,
  watches_keys = 1U << 18,

  /// Refused while the store loads, as is every command that has keys, reads or writes.
  needs_data = 1U << 24,

  /// May need far more memory than its arguments take. See limit/demand.h.
  amplifies = 1U << 27 | grows,
  /// Runs a script, which may call commands that grow.
  may_grow = 1U << 28,

  /// Allowed while a script is busy. It must be `local`, since the script holds every partition.
  while_busy = 1U << 19,
  /// Allowed before the client has logged in.
  before_login = 1U << 20,
  /// Its arguments may hold a password, so MONITOR and SLOWLOG hide them.
  secret = 1U << 21,
};

/// All that is known of a command. Routing, COMMAND and the command reference derive from it.
struct Command {
  /// In lower case. A subcommand's is "parent|child".
  std::string_view name;
  /// Null if it needs a subcommand.
  void (*run)(Call&);
  int arity;
  KeySpec keys;
  std::uint32_t traits;
  std::string_view summary;
  /// How it differs from Valkey, if it does.
  std::string_view difference = {};

  bool is(Trait trait) const { return (traits & trait) == trait; }
  bool accepts(std::size_t words) const {
    return arity > 0 ? words == static_cast<std::size_t>(arity)
                     : words >= static_cast<std::size_t>(-arity);
  }
};

/// The commands of one source file.
struct Family {
  /// As COMMAND DOCS names it: "string", "generic", "sorted-set" and so on.
  std::string_view group;
  std::span<const Command> commands;
};

std::span<const Family* const> families();

/// By name in any letter case, or by "parent|child". Null if there is none.
const Command* command_named(std::string_view name);

/// The command or subcommand that `args` calls. Refuses an unknown one and a wrong arity.
const Command& resolve(Args args);

}  // namespace mayfly::store
