#include "store/feeds/registry.h"

#include <utility>

#include "store/feeds/feed.h"
#include "store/pattern_index.h"

namespace mayfly::store {

FeedRegistry::FeedRegistry() = default;
FeedRegistry::~FeedRegistry() = default;

void FeedRegistry::add(std::shared_ptr<Feed> feed) {
  auto& index = indexes_[number(feed->db)];
  if (index == nullptr) index = std::make_unique<FeedIndex>();
  index->add(*feed, feed->definition.pattern, feed->definition.events);
  feeds_.push_back(std::move(feed));
}

void FeedRegistry::forget_ended() {
  if (std::erase_if(feeds_, [](const auto& feed) { return feed->ended; }) == 0) return;
  indexes_ = {};
  for (auto& feed : std::exchange(feeds_, {})) add(std::move(feed));
}

void FeedRegistry::swap(Db first, Db second) {
  std::swap(indexes_[number(first)], indexes_[number(second)]);
  for (const auto& feed : feeds_) {
    if (feed->db == first || feed->db == second) feed->db = feed->db == first ? second : first;
  }
}

}  // namespace mayfly::store
