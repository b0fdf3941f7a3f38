#pragma once

#include "tests/soak/linearizability.h"
#include "tests/soak/round.h"

namespace mayfly::test::soak {

/// Clients that contend for a few keys of every type, and record all that they send and get.
/// The keys fall into topics that no operation spans, so each topic's history is checked by itself.
class Ledger {
 public:
  /// Deletes its keys and forgets their history.
  void start_afresh(Line& line);
  std::vector<Role> roles();
  /// Once the other clients have gone: reads every key, and checks the history since the last
  /// audit.
  void audit(Line& line);

  std::size_t answered = 0;
  std::size_t of_unknown_outcome = 0;

 private:
  class Clerk;

  /// By topic.
  std::vector<Model> states_;
  std::vector<History> histories_;
  Micros since_ = 0;
  Micros clock_offset_ = 0;
};

}  // namespace mayfly::test::soak
