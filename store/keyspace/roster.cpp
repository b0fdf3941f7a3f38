#include "store/keyspace/roster.h"

#include <algorithm>
#include <span>

namespace mayfly::store {
namespace {

Instant least(std::span<const Instant> bounds) {
  Instant result = never;
  for (const Instant bound : bounds) result = std::min(result, bound);
  return result;
}

/// Returns the earliest deadline of the records that are not due.
Instant sample_block(std::span<const RecordAddress> records, Instant now,
                     std::vector<Record*>& due) {
  Instant bound = never;
  for (auto record = records.rbegin(); record != records.rend(); ++record) {
    const Instant when = record->get()->due();
    if (when < now) {
      due.push_back(record->get());
    } else {
      bound = std::min(bound, when);
    }
  }
  return bound;
}

}  // namespace

Roster::Page::Page() {
  block_bounds.fill(never);
  group_bounds.fill(never);
}

void Roster::push(Record* record) {
  if (size_ == pages_.size() * page_slots) {
    pages_.push_back(std::make_unique<Page>());
    page_bounds_.push_back(never);
  }
  record->set_slot(static_cast<std::uint32_t>(size_));
  at(size_) = RecordAddress(record);
  expect(size_++, record->due());
}

Record* Roster::pop() {
  Record* const last = at(--size_).get();
  // Half a page of slack keeps a count that hovers at a boundary from allocating each time.
  if (size_ + page_slots * 3 / 2 <= pages_.size() * page_slots) {
    pages_.pop_back();
    page_bounds_.pop_back();
  }
  return last;
}

Record* Roster::remove(std::size_t slot) {
  Record* const last = pop();
  if (slot == size_) return nullptr;
  last->set_slot(static_cast<std::uint32_t>(slot));
  at(slot) = RecordAddress(last);
  expect(slot, last->due());
  if (size_ > block_slots) __builtin_prefetch(at(size_ - block_slots).get());
  return last;
}

void Roster::expect(std::size_t slot, Instant due) {
  if (due == never) return;
  Page& page = *pages_[slot / page_slots];
  const std::size_t offset = slot % page_slots;
  for (Instant* bound :
       {&page.block_bounds[offset / block_slots], &page.group_bounds[offset / group_slots],
        &page_bounds_[slot / page_slots], &earliest_}) {
    if (*bound <= due) return;
    *bound = due;
  }
}

void Roster::sample_due(Instant now, Budget& budget, std::vector<Record*>& due) {
  if (earliest_ >= now) return;
  for (std::size_t visits = pages_.size(); visits > 0 && !budget.spent(); --visits) {
    if (pages_left_in_round_ == 0 || pages_left_in_round_ > pages_.size()) {
      pages_left_in_round_ = pages_.size();
    }
    const std::size_t index = pages_left_in_round_ - 1;
    if (page_bounds_[index] < now) sample_page(index, now, budget, due);
    if (page_bounds_[index] >= now) --pages_left_in_round_;
  }
  earliest_ = least(page_bounds_);
}

Record* Roster::next_timed() {
  for (;;) {
    if (hand_ >= size_) hand_ = 0;
    const Page& page = *pages_[hand_ / page_slots];
    const std::size_t offset = hand_ % page_slots;
    if (page_bounds_[hand_ / page_slots] == never) {
      hand_ += page_slots - offset;
    } else if (page.group_bounds[offset / group_slots] == never) {
      hand_ += group_slots - offset % group_slots;
    } else if (page.block_bounds[offset / block_slots] == never) {
      hand_ += block_slots - offset % block_slots;
    } else {
      Record* const record = at(hand_++).get();
      if (record->deadline() != never) return record;
      if (hand_ % block_slots == 0) tighten(hand_ - 1);
    }
  }
}

void Roster::tighten(std::size_t slot) {
  Page& page = *pages_[slot / page_slots];
  const std::size_t first = slot - slot % block_slots;
  Instant bound = never;
  for (std::size_t i = first; i < std::min(size_, first + block_slots); ++i) {
    bound = std::min(bound, at(i).get()->due());
  }
  const std::size_t group = slot % page_slots / group_slots;
  page.block_bounds[slot % page_slots / block_slots] = bound;
  page.group_bounds[group] =
      least(std::span(page.block_bounds).subspan(group * group_blocks, group_blocks));
  page_bounds_[slot / page_slots] = least(page.group_bounds);
}

void Roster::sample_page(std::size_t index, Instant now, Budget& budget,
                         std::vector<Record*>& due) {
  Page& page = *pages_[index];
  const std::size_t first_slot = index * page_slots;
  const std::size_t used = std::min(page_slots, size_ - std::min(size_, first_slot));
  const auto records_of = [&](std::size_t block) {
    const std::size_t first = std::min(used, block * block_slots);
    return std::span(page.records).subspan(first, std::min(block_slots, used - first));
  };

  for (std::size_t group = page_groups; group-- > 0 && !budget.spent();) {
    if (page.group_bounds[group] >= now) continue;
    const std::size_t first_block = group * group_blocks;
    for (std::size_t block = first_block + group_blocks; block-- > first_block;) {
      if (page.block_bounds[block] >= now) continue;
      for (const RecordAddress& record : records_of(block)) __builtin_prefetch(record.get());
    }
    for (std::size_t block = first_block + group_blocks; block-- > first_block;) {
      if (page.block_bounds[block] >= now) continue;
      const std::size_t before = due.size();
      page.block_bounds[block] = sample_block(records_of(block), now, due);
      // A block's records are fetched together, so looking costs about as much as one removal.
      budget.spend(1 + due.size() - before);
    }
    page.group_bounds[group] =
        least(std::span(page.block_bounds).subspan(first_block, group_blocks));
  }
  page_bounds_[index] = least(page.group_bounds);
}

}  // namespace mayfly::store
