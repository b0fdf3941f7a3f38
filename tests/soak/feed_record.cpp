#include "tests/soak/feed_record.h"

#include <fmt/core.h>

#include <set>

#include "tests/soak/fault.h"

namespace mayfly::test::soak {
namespace {

/// Counts repeats.
void expect_all_in(const Words& whole, const Words& parts, const std::string& complaint) {
  std::multiset<std::string> left(whole.begin(), whole.end());
  for (const std::string& part : parts) {
    if (!left.extract(part)) throw Fault(fmt::format("{}: {}", complaint, part));
  }
}

}  // namespace

void FeedRecord::check() const {
  Words events;
  for (const auto& [id, event] : entries) events.push_back(event);
  expect_all_in(happened, promised, "an acknowledged write was lost");
  expect_all_in(events, happened, "the feed lacks an event");
  expect_all_in(happened, events, "the feed has an event too many");

  std::set<std::string> given;
  for (const auto& [id, event] : delivered) {
    if (!entries.contains(id) || entries.at(id) != event) throw Fault("an entry changed: " + id);
    if (!given.insert(id).second) throw Fault("an entry was delivered as new twice: " + id);
  }
  const std::set<std::string> pending(pending_ids.begin(), pending_ids.end());
  for (const std::string& id : acknowledged_ids) {
    if (pending.contains(id)) throw Fault("an acknowledged entry is pending: " + id);
  }
  for (const auto& [id, event] : entries) {
    if (!given.contains(id) && !pending.contains(id)) throw Fault("the group passed over " + id);
  }
}

}  // namespace mayfly::test::soak
