#include <catch2/catch.hpp>
#include <set>

#include "tests/durability/stored.h"
#include "tests/support/feed_entries.h"

namespace mayfly::test {
namespace {

using Keys = std::set<std::string>;

Keys keys_in(std::string_view reply) {
  Keys keys;
  const resp::Reply list = resp::read_reply(reply).value();
  for (const resp::Reply& key : list.elements) keys.insert(key.text);
  return keys;
}

/// Writes new keys to a full store while the power fails again and again. Nothing but eviction
/// removes a key, and a feed records each write and eviction.
class Cache {
 public:
  Cache(std::size_t cores, std::uint64_t seed)
      : server_(cores, seed, "maxmemory 2mb maxmemory-policy allkeys-random") {
    server_.run("FEED.CREATE f MATCH key* ON set,evicted");
  }

  void fill_until_power_cut() {
    Dice& dice = server_.dice;
    MemoryClient& writer = server_.connect();
    MemoryClient& reader = server_.connect();
    MemoryClient& listener = server_.listener("SUBSCRIBE __keyevent@0__:evicted");
    server_.run("CONFIG SET notify-keyspace-events Ee");
    Words sent;
    Words asked;
    server_.folder->halt_after(dice.below(150));
    for (int turn = 0; turn < 2000 && !server_.folder->halted(); ++turn) {
      if (dice.chance(10)) {
        sent.push_back("key" + std::to_string(next_key_++));
        writer.write_words({"SET", sent.back(), std::string(30'000, 'v')});
      }
      if (dice.chance(1)) server_.connect().write("BGSAVE");
      const std::string recent = "key" + std::to_string(next_key_ - dice.below(60));
      if (dice.chance(20) && acknowledged_.contains(recent)) {
        reader.write("EXISTS " + asked.emplace_back(recent));
      }
      if (dice.chance(5)) server_.clock.advance(store::Millis(1));
      server_.step();
      note_replies(writer, ok, sent, acknowledged_);
      note_replies(reader, integer(0), asked, shown_evicted_);
    }
    for (const std::string& message : listener.take()) {
      std::string_view bytes = message;
      shown_evicted_.insert(resp::read_reply(bytes).value().elements.at(2).text);
    }
    server_.cut_power();
    server_.restart(1 + dice.below(4));
    server_.settle();
  }

  /// Returns how many evictions clients have been shown.
  std::size_t check() {
    Keys written;
    Keys kept;
    for (const FeedEntry& entry : feed_entries(server_.run("XRANGE f - +"))) {
      const std::string& key = entry.at("key");
      CAPTURE(key, entry.at("event"));
      REQUIRE((entry.at("event") == "set" ? written.insert(key).second && kept.insert(key).second
                                          : kept.erase(key) == 1));
    }
    REQUIRE(keys_in(server_.run("KEYS key*")) == kept);
    for (const std::string& key : acknowledged_) REQUIRE(written.contains(key));
    for (const std::string& key : shown_evicted_) REQUIRE_FALSE(kept.contains(key));
    return shown_evicted_.size();
  }

 private:
  /// Takes a key off `awaited` for each reply, and adds it to `noted` if the reply is `wanted`.
  static void note_replies(MemoryClient& client, const std::string& wanted, Words& awaited,
                           Keys& noted) {
    for (const std::string& reply : client.take()) {
      if (reply == wanted) noted.insert(awaited.at(0));
      awaited.erase(awaited.begin());
    }
  }

  Stored server_;
  std::size_t next_key_ = 0;
  Keys acknowledged_;
  Keys shown_evicted_;
};

TEST_CASE("a power cut brings back no key that was shown evicted, and takes none unannounced") {
  std::size_t evictions_shown = 0;
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Cache cache(seed, seed);
    for (int life = 0; life < 10; ++life) {
      CAPTURE(seed, life);
      cache.fill_until_power_cut();
      cache.check();
    }
    evictions_shown += cache.check();
  }
  CHECK(evictions_shown > 100);
}

}  // namespace
}  // namespace mayfly::test
