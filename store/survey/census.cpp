#include "store/survey/census.h"

#include "store/shard/shard.h"

namespace mayfly::store {
namespace {

/// More would make the set of moved records slow to grow.
constexpr std::size_t most_remembered = 28'000;
constexpr std::size_t prefetch_distance = 24;

}  // namespace

Census::Census(const Shard& shard, Instant now)
    : shard_(shard), counted_{std::chrono::floor<std::chrono::seconds>(now)} {
  for (const auto& keyspace : shard.keyspaces) {
    if (keyspace->timed_count() > 0) expected_ += keyspace->size();
  }
  if (expected_ == 0) {
    db_ = database_count;
    return;
  }
  counted_.by_second.resize(Deadlines::horizon.count());
  begin_database();
}

double Census::progress() const {
  return met_ >= expected_ ? 1 : static_cast<double>(met_) / static_cast<double>(expected_);
}

void Census::begin_database() {
  const Keyspace& keyspace = shard_[static_cast<Db>(db_)];
  least_size_ = next_ = top_ = keyspace.timed_count() == 0 ? 0 : keyspace.size();
  topmost_.clear();
  topmost_gone_ = 0;
  moved_.clear();
}

void Census::advance(Budget& budget) {
  while (!finished() && !budget.spent()) {
    const Roster& roster = shard_[static_cast<Db>(db_)].roster();
    notice_moves(roster);
    const std::size_t slots = std::min(next_, budget.left());
    count_down_to(roster, next_ - slots);
    budget.spend(slots);
    if (next_ == 0 && ++db_ < database_count) begin_database();
  }
}

void Census::notice_moves(const Roster& roster) {
  for (; topmost_gone_ < topmost_.size(); ++topmost_gone_) {
    const std::size_t slot = top_ - 1 - topmost_gone_;
    if (slot < roster.size() && roster[slot] == topmost_[topmost_gone_]) break;
    moved_.insert(topmost_[topmost_gone_]);
  }
  // Slots that were met, are not remembered, and have emptied since the last look.
  const std::size_t high = std::min(least_size_, top_ - topmost_.size());
  const std::size_t low = std::max(roster.size(), next_);
  if (high > low) counted_.doubtful += std::min(high - low, roster.size());
  least_size_ = std::min(least_size_, roster.size());

  if (next_ <= roster.size()) return;
  // Every slot that was met has emptied, so the walk has a new top.
  top_ = next_ = roster.size();
  topmost_.clear();
  topmost_gone_ = 0;
}

void Census::count_down_to(const Roster& roster, std::size_t end) {
  const Instant first = counted_.first;
  const Instant last = first + Deadlines::horizon;
  met_ += next_ - end;
  while (next_ > end) {
    const Record* const record = roster[--next_];
    if (next_ >= prefetch_distance) __builtin_prefetch(roster[next_ - prefetch_distance]);
    if (topmost_.size() + moved_.size() < most_remembered + topmost_gone_ &&
        topmost_.size() == top_ - 1 - next_) {
      topmost_.push_back(record);
    }
    const Instant deadline = record->deadline();
    if (deadline < first || deadline >= last || (!moved_.empty() && moved_.contains(record))) {
      continue;
    }
    ++counted_.by_second[static_cast<std::size_t>((deadline - first) / std::chrono::seconds(1))];
  }
}

}  // namespace mayfly::store
