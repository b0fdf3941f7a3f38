#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "store/command.h"
#include "store/run/stored_args.h"

namespace mayfly::store {

/// Set by any partition in which a watched key changes.
using WatchAlarm = std::atomic<bool>;

/// What a client has gathered for its next EXEC.
struct Transaction {
  struct Step {
    const Command* command;
    std::size_t first_arg;
    std::size_t arg_count;
  };

  Args args_of(const Step& step) const {
    return args.view().subspan(step.first_arg, step.arg_count);
  }

  void unwatch() {
    watched.clear();
    alarm.reset();
  }

  void clear() {
    open = spoiled = false;
    traits = 0;
    steps.clear();
    args.clear();
    unwatch();
  }

  /// Between MULTI and EXEC.
  bool open = false;
  /// A command was refused while queueing.
  bool spoiled = false;
  /// Those of all the steps together.
  std::uint32_t traits = 0;
  std::vector<Step> steps;
  StoredArgs args;

  std::set<std::pair<Db, std::string>> watched;
  /// Partitions hold it weakly, so letting go of it is all that unwatching takes.
  std::shared_ptr<WatchAlarm> alarm;
};

}  // namespace mayfly::store
