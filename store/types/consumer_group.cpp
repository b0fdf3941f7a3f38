#include "store/types/consumer_group.h"

namespace mayfly::store {

ConsumerGroup::ConsumerGroup(const ConsumerGroup& other)
    : last_delivered(other.last_delivered), entries_read(other.entries_read) {
  for (const auto& [name, each] : other.consumers_)
    add_consumer(name, each.seen).active = each.active;
  for (const auto& [id, delivery] : other.pending_) {
    record(id, {consumer(delivery.owner->name), delivery.time, delivery.count});
  }
}

ConsumerGroup::Consumer* ConsumerGroup::consumer(std::string_view name) {
  const auto found = consumers_.find(name);
  return found == consumers_.end() ? nullptr : &found->second;
}

ConsumerGroup::Consumer& ConsumerGroup::add_consumer(std::string_view name, Instant seen) {
  auto& [stored_name, added] = *consumers_.try_emplace(heap::String(name)).first;
  added.name = stored_name;
  added.seen = seen;
  return added;
}

void ConsumerGroup::remove_consumer(Consumer& consumer) {
  for (const StreamId id : consumer.pending) pending_.erase(id);
  consumers_.erase(consumers_.find(consumer.name));
}

const ConsumerGroup::Delivery* ConsumerGroup::delivery_of(StreamId id) const {
  const auto found = pending_.find(id);
  return found == pending_.end() ? nullptr : &found->second;
}

void ConsumerGroup::record(StreamId id, const Delivery& delivery) {
  // New deliveries belong at the end, where the hint spares them a search.
  Delivery& recorded = pending_.try_emplace(pending_.end(), id)->second;
  if (recorded.owner != delivery.owner) {
    if (recorded.owner != nullptr) recorded.owner->pending.erase(id);
    delivery.owner->pending.insert(delivery.owner->pending.end(), id);
  }
  recorded = delivery;
}

bool ConsumerGroup::acknowledge(StreamId id) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return false;
  found->second.owner->pending.erase(id);
  pending_.erase(found);
  return true;
}

bool ConsumerGroup::dismantle(Budget& budget) {
  for (; !consumers_.empty() && !budget.spent(); budget.spend()) {
    if (pending_.empty()) {
      consumers_.erase(consumers_.begin());
    } else {
      acknowledge(pending_.rbegin()->first);
    }
  }
  return consumers_.empty();
}

std::size_t ConsumerGroup::footprint() const {
  std::size_t bytes =
      sizeof *this + pending_.size() * (sizeof(Deliveries::value_type) + sizeof(StreamId));
  for (const auto& named : consumers_) bytes += sizeof named + named.first.size();
  return bytes;
}

}  // namespace mayfly::store
