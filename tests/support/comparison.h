#pragma once

#include <functional>

#include "tests/support/dice.h"

/// Sends the same commands to rigs of 1 and 4 partitions and to the Valkey that MAYFLY_PEER_SERVER
/// names, once in RESP2 and once in RESP3, and compares replies, pushes and keyspace events:
///
///     CHECK(differences(seed, 2000, [](Dice& dice) { return Probe{{"GET", dice.name("k", 5)}}; })
///           == "");
///
/// The rigs follow the real clock, so give deadlines that are well past or minutes away.
/// Without a peer, it says so and finds no difference.
namespace mayfly::test {

/// How alike two replies must be. Errors must always be the same.
enum class Match : std::uint8_t {
  exact,
  /// Aggregates, at any depth, may be in any order.
  unordered,
  /// The same for a map or a flat array of names and values.
  unordered_pairs,
  /// The same types and lengths, for random picks.
  shape,
  /// Integers that are not negative may differ by 5 (seconds) or by 5000 (milliseconds).
  close_seconds,
  close_millis,
};

struct Probe {
  Words words;
  Match match = Match::exact;
  /// From 1. A client that is blocked must not send.
  int client = 1;
};

/// Empty if there are none. Otherwise shows the first, with the commands that led to it.
/// `notify` is the value of notify-keyspace-events.
std::string differences(const std::vector<Probe>& script, const std::string& notify = "EAnm");
std::string differences(std::uint64_t seed, std::size_t count,
                        const std::function<Probe(Dice&)>& generate,
                        const std::string& notify = "EAnm");

}  // namespace mayfly::test
