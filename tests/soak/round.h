#pragma once

#include <atomic>
#include <future>
#include <list>

#include "tests/soak/line.h"
#include "tests/support/dice.h"

namespace mayfly::test::soak {

class Player;
/// What a client does with one connection. It is called again and again until the round is over.
using Role = std::function<void(Player&)>;

/// A spell of traffic, with a thread for each client.
class Round {
 public:
  /// `pace` is the most steps that a client takes in a second, or 0 for no limit.
  Round(Ports ports, unsigned pace) : ports_(ports), pace_(pace) {}
  ~Round() { over_ = true; }

  void add(Role role, std::uint64_t seed);
  /// Returns after `time`, or later if some client has not yet taken a step.
  void play_for(std::chrono::milliseconds time);
  /// From now on connections may be lost, and no new ones are made.
  void expect_loss() { doomed_ = true; }
  /// Waits for the clients, and throws what any of them threw.
  void finish();

 private:
  friend class Player;

  Ports ports_;
  unsigned pace_;
  std::atomic<bool> doomed_ = false;
  std::atomic<bool> over_ = false;
  std::atomic<std::size_t> started_ = 0;
  std::list<std::future<void>> threads_;
};

/// One client of a round.
class Player {
 public:
  Player(Round& round, std::uint64_t seed) : dice(seed), round_(round) {}
  ~Player() { note_start(); }

  /// Throws Lost once the server is going, since its ports may then become another's.
  const Ports& ports() const;
  std::unique_ptr<Line> connect(Way way = Way::resp2) const { return open_line(ports(), way); }
  /// Call after each step. Keeps the pace, and returns whether to take another.
  bool goes_on();
  /// Sleeps for a random time.
  void dawdle(std::int64_t most_millis);

  Dice dice;

 private:
  void note_start();

  Round& round_;
  bool started_ = false;
};

}  // namespace mayfly::test::soak
