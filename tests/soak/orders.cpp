#include "tests/soak/orders.h"

#include "tests/soak/fault.h"
#include "tests/support/feed_entries.h"
#include "tests/support/waiting.h"

namespace mayfly::test::soak {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// An odd order is a hash field. Either kind has its number as its value.
void add_events_of(std::uint64_t order, Words& events) {
  const std::string rest = " order:" + std::to_string(order) + " " + std::to_string(order);
  if (order % 2 == 1) return events.push_back("hexpired" + rest);
  events.insert(events.end(), {"set" + rest, "expired" + rest});
}

Entries read_new(Line& line, const std::string& group, const std::string& options = "") {
  const resp::Reply reply =
      line.run("XREADGROUP GROUP " + group + " anyone " + options + " STREAMS feed >");
  if (reply.type == resp::Type::null) return {};
  Entries entries;
  for (FeedEntry& entry : feed_entries(reply.elements.at(0).elements.at(1))) {
    entries.emplace_back(entry["id"], entry["event"] + " " + entry["key"] + " " + entry["value"]);
  }
  return entries;
}

}  // namespace

void Orders::create_feed(Line& line) {
  line.run("FEED.CREATE feed MATCH order:* ON set,expired,hexpired WITHVALUES");
  line.run("XGROUP CREATE feed workers 0");
  line.run("XGROUP CREATE feed auditors 0");
}

std::vector<Role> Orders::roles() {
  const Role producer = [this](Player& player) { place(player); };
  const Role consumer = [this](Player& player) { consume(player); };
  return {producer, producer, consumer, consumer};
}

void Orders::place(Player& player) {
  const auto line = player.connect();
  do {
    std::vector<Words> requests;
    Words events;
    for (std::size_t left = 1 + player.dice.below(8); left > 0; --left) {
      const std::uint64_t order = next_order_++;
      const std::string value = std::to_string(order);
      const std::string key = "order:" + value;
      const std::string lifetime = player.dice.number(1, 60);
      const Words write = order % 2 == 1
                              ? Words{"HSETEX", key, "PX", lifetime, "FIELDS", "1", "due", value}
                              : Words{"SET", key, value, "PX", lifetime};
      requests.insert(requests.end(), {{"MULTI"}, write, {"RPUSH", "placed", value}, {"EXEC"}});
      add_events_of(order, events);
    }
    if (player.dice.chance(2)) return line->write(requests);
    line->send(requests);
    const std::lock_guard lock(mutex_);
    record_.promised.insert(record_.promised.end(), events.begin(), events.end());
  } while (player.goes_on());
}

void Orders::consume(Player& player) {
  const auto line = player.connect();
  do {
    if (player.dice.chance(2)) {
      return line->write({words_of("XREADGROUP GROUP workers gone BLOCK 0 STREAMS feed >")});
    }
    const Entries got = read_new(*line, "workers", "COUNT 50 BLOCK 20");
    Words request{"XACK", "feed", "workers"};
    for (const auto& [id, event] : got) request.push_back(id);
    {
      const std::lock_guard lock(mutex_);
      record_.delivered.insert(record_.delivered.end(), got.begin(), got.end());
    }
    if (got.empty() || player.dice.chance(10)) continue;
    if (line->send({request}).number != std::ssize(got)) throw Fault("an entry was not pending");
    const std::lock_guard lock(mutex_);
    for (const auto& [id, event] : got) record_.acknowledged_ids.push_back(id);
  } while (player.goes_on());
}

void Orders::audit(Line& line) {
  FeedRecord record = std::exchange(record_, {});
  for (const std::string& order : scalars_of(line.run("LRANGE placed 0 -1"))) {
    add_events_of(std::stoull(order), record.happened);
  }
  line.run("DEL placed");
  // If they never come, the check says which are missing.
  eventually([&] {
    for (const auto& entry : read_new(line, "auditors", "NOACK")) record.entries.insert(entry);
    return record.entries.size() >= record.happened.size();
  });
  for (const auto& entry : read_new(line, "workers")) record.delivered.push_back(entry);
  Words request{"XACK", "feed", "workers", "0-0"};
  for (const resp::Reply& pending : line.run("XPENDING feed workers - + 100000000").elements) {
    record.pending_ids.push_back(pending.elements.at(0).text);
    request.push_back(record.pending_ids.back());
  }
  record.check();
  entries += record.entries.size();

  line.send({request});
  await_that("the feed lets acknowledged entries go",
             [&] { return line.run("XLEN feed").number == 0; });
}

}  // namespace mayfly::test::soak
