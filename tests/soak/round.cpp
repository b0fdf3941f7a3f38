#include "tests/soak/round.h"

#include <thread>

namespace mayfly::test::soak {

using namespace std::chrono_literals;

void Round::add(Role role, std::uint64_t seed) {
  threads_.push_back(std::async(std::launch::async, [this, role = std::move(role), seed] {
    Player player(*this, seed);
    try {
      do role(player);
      while (player.goes_on());
    } catch (const Lost&) {
      if (!doomed_) throw;
    }
  }));
}

void Round::play_for(std::chrono::milliseconds time) {
  std::this_thread::sleep_for(time);
  while (started_ < threads_.size()) std::this_thread::sleep_for(5ms);
}

void Round::finish() {
  over_ = true;
  for (std::future<void>& thread : threads_) thread.get();
}

const Ports& Player::ports() const {
  if (round_.doomed_) throw Lost("the server is going");
  return round_.ports_;
}

bool Player::goes_on() {
  note_start();
  if (round_.pace_ > 0 && !round_.over_) {
    std::this_thread::sleep_for(1us * dice.below(1 + 2'000'000 / round_.pace_));
  }
  return !round_.over_;
}

void Player::dawdle(std::int64_t most_millis) {
  std::this_thread::sleep_for(1ms * dice.between(0, most_millis));
}

void Player::note_start() {
  if (!std::exchange(started_, true)) ++round_.started_;
}

}  // namespace mayfly::test::soak
