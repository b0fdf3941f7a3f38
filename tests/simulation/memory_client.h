#pragma once

#include <deque>

#include "actors/client.h"
#include "tests/support/rig.h"

namespace mayfly::test {

/// A client whose transport is memory. Nothing happens until its core takes a turn.
class MemoryClient final : public actors::Client {
 public:
  using Client::Client;

  void write(const std::string& line) { write_words(words_of(line)); }
  void write_words(Words request);

  /// Takes the whole replies and pushes that have arrived, as they are on the wire.
  Words take();

  /// From now on it reads only so many more bytes, until this is called again.
  void read_at_most(std::size_t bytes);
  std::size_t unsent() const { return output().size(); }

 private:
  void receive(bool) override {}
  void offer(store::Batch& batch, std::size_t quota) override;
  void release() override;
  bool has_input() const override { return offered_ < requests_.size(); }
  void transmit() override;
  void disconnect(bool) override {}
  void describe_transport(store::ClientFacts& facts) const override;

  std::deque<Words> requests_;
  std::size_t offered_ = 0;
  resp::Buffer arrived_;
  std::size_t appetite_ = SIZE_MAX;
};

}  // namespace mayfly::test
