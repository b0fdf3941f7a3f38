#pragma once

#include "tests/support/dice.h"

/// Random writes of every kind on a few keys in databases 0 and 1, and a way to compare the
/// outcome.
namespace mayfly::test {

class Workload {
 public:
  /// Deadlines fall within a second or so of `now`. If `repeatable`, nothing is left to chance.
  Workload(Dice& dice, store::Instant now, bool repeatable)
      : dice_(dice), now_(now), repeatable_(repeatable) {}

  /// A SELECT, then one write, transaction or script. It never blocks.
  std::vector<Words> step();
  /// Blocks without a timeout unless its keys have something to take.
  Words blocking_write();

 private:
  Words write();
  Words expand(const std::string& form);

  Dice& dice_;
  store::Instant now_;
  bool repeatable_;
};

/// A request whose reply spells out all that databases 0 and 1 hold, a line a key, and the size of
/// database 15.
extern const Words describe_store;

/// A request that puts so many keys in database 15, which a snapshot walks first.
Words add_ballast(std::size_t keys);

/// A request that runs the commands in one script, and lists their replies.
Words as_script(const std::vector<Words>& commands);

}  // namespace mayfly::test
