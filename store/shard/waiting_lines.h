#pragma once

#include <absl/container/node_hash_map.h>

#include <array>

#include "store/name_map.h"
#include "store/shard/waiter.h"

namespace mayfly::store {

/// Who waits for the keys of one partition, first come first.
class WaitingLines {
 public:
  struct Queue {
    Waiter::Line line;
    std::size_t minding_removal = 0;
  };
  using Queues = absl::node_hash_map<std::string, Queue, BytesHash, std::equal_to<>>;

  bool empty() const { return places_ == 0; }
  const Queues& in(Db db) const { return queues_[number(db)]; }

  const Queue* find(Db db, std::string_view key) const {
    const auto found = in(db).find(key);
    return found == in(db).end() ? nullptr : &found->second;
  }

  Waiter::Line::iterator join(std::string_view key, const std::shared_ptr<Waiter>& waiter) {
    Queue& queue = queues_[number(waiter->db)][key];
    queue.minding_removal += waiter->minds_removal ? 1 : 0;
    ++places_;
    return queue.line.insert(queue.line.end(), waiter);
  }

  void leave(std::string_view key, const Waiter& waiter, Waiter::Line::iterator place) {
    Queues& queues = queues_[number(waiter.db)];
    const auto queue = queues.find(key);
    queue->second.minding_removal -= waiter.minds_removal ? 1 : 0;
    --places_;
    queue->second.line.erase(place);
    if (queue->second.line.empty()) queues.erase(queue);
  }

  /// By client ID, the waiters whose first key is in this partition.
  absl::flat_hash_map<std::uint64_t, std::shared_ptr<Waiter>> by_client;

 private:
  std::array<Queues, database_count> queues_;
  std::size_t places_ = 0;
};

}  // namespace mayfly::store
