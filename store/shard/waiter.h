#pragma once

#include <atomic>
#include <bitset>
#include <list>
#include <memory>
#include <vector>

#include "resp/writer.h"
#include "store/command.h"
#include "store/run/stored_args.h"

namespace mayfly::store {

using PartitionSet = std::bitset<most_cores>;

/// What a blocked command waits for.
struct Wait {
  Args keys;
  /// It is tried again when one of the keys changes and has this type.
  Type type;
  Instant timeout;
  /// Try it again when a key goes or changes type, too.
  bool minds_removal = false;
  /// What to try again with, if not the command's own arguments.
  Args args = {};
};

/// A blocked command. It stands in line for each of its keys.
struct Waiter {
  using Line = std::list<std::shared_ptr<Waiter>>;

  std::vector<std::string_view> all_keys() const {
    std::vector<std::string_view> keys;
    command->keys.for_each(args.view(), [&](std::string_view key) { keys.push_back(key); });
    return keys;
  }

  ClientAddress client;
  Db db{};
  resp::Protocol protocol = resp::Protocol::resp2;
  const Command* command = nullptr;
  StoredArgs args;
  StoredArgs awaited_keys;
  Type type{};
  Instant timeout;
  bool minds_removal = false;
  /// Those of all the command's keys. Only code that holds them may serve or dismiss it.
  PartitionSet partitions;

  /// One for each awaited key; none once it has had its reply.
  std::vector<Line::iterator> places;
  /// Set by the client's core the moment that it disconnects, so that it takes nothing with it.
  std::atomic<bool> abandoned = false;
};

}  // namespace mayfly::store
