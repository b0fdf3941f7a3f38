#include "store/run/batch.h"

#include <cstring>

#include "resp/reader.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// Batches are reused, but do not hold on to what a huge request needed.
constexpr std::size_t kept_bytes = std::size_t{1} << 20;

template <class Element>
void reset(std::vector<Element>& elements) {
  elements.clear();
  if (elements.capacity() * sizeof(Element) > kept_bytes) elements.shrink_to_fit();
}

/// Other cores have read these. Taking their cache lines back in one sweep overlaps the waits,
/// which the next batch would otherwise meet one by one as it is filled.
template <class Element>
void reclaim(std::vector<Element>& elements) {
  std::memset(static_cast<void*>(elements.data()), 0, elements.size() * sizeof(Element));
}

bool may_write(const Request& request) {
  return request.command->is(writes) ||
         (request.transaction != nullptr && (request.transaction->traits & writes) != 0);
}

}  // namespace

void Lane::clear() {
  reset(positions);
  replies.reset(kept_bytes);
  reset(reply_ends);
  effects.notices.reset(kept_bytes);
  effects.journal.reset(kept_bytes);
  effects.depends_on = effects.next_log = 0;
  effects.awaits_delivery = false;
  reset(journal_ends);
  reset(clients);
}

Batch::Batch(Store& store, CoreId origin)
    : allowance(store), store_(store), origin_(origin), lanes_(store.partition_count()) {}

void Batch::lend_to_last(const PartitionSet& partitions) {
  requests.back().borrows = true;
  lenders_ |= partitions;
  loan_begin_ = std::min(loan_begin_, requests.size() - 1);
  loan_end_ = requests.size();
}

void Batch::add_answered(Session& session) {
  Request request{nullptr, &session};
  request.lane = &answers_;
  request.index_in_lane = static_cast<std::uint32_t>(answers_.reply_ends.size());
  answers_.reply_ends.push_back(answers_.replies.size());
  requests.push_back(request);
}

Transaction& Batch::spare_transaction() {
  if (transactions_in_use_ == transactions_.size()) transactions_.emplace_back();
  return transactions_[transactions_in_use_++];
}

void Batch::plan() {
  allowance.publish();
  if (sample) enlist(origin_);
  if (task)
    lenders_ = task_is_local ? PartitionSet().set(number(origin_)) : store_.all_partitions();
  for (std::size_t i = 0; (task || loan_end_ > 0) && i < lanes_.size(); ++i) {
    if (lenders_[i]) enlist(static_cast<CoreId>(i));
  }
  for (std::uint32_t position = 0; position < requests.size(); ++position) {
    Request& request = requests[position];
    if (request.command == nullptr) continue;
    // Plain requests between borrowing ones ride in the loan, so one hand-over serves them all.
    const bool lent = position < loan_end_ && position >= loan_begin_ &&
                      (request.borrows || lends(request.partition));
    Lane& place = lent ? loan_ : lane(request.partition);
    if (!lent && place.positions.empty()) enlist(request.partition);
    request.lane = &place;
    request.index_in_lane = static_cast<std::uint32_t>(place.positions.size());
    place.positions.push_back(position);
  }
}

void Batch::replan_for_waiters() {
  if (!store_.contested.any()) return;
  bool widened = false;
  for (std::size_t position = 0; position < requests.size(); ++position) {
    Request& request = requests[position];
    if (request.command == nullptr || !may_write(request)) continue;
    for_each_key(request, [&](Db, std::string_view key) {
      if (!store_.contested.may_hold(key)) return;
      widened = request.borrows = true;
      loan_begin_ = std::min(loan_begin_, position);
      loan_end_ = std::max(loan_end_, position + 1);
    });
  }
  if (!widened) return;
  lenders_ = store_.all_partitions();
  loan_.positions.clear();
  for (const CoreId partition : partitions_) lane(partition).positions.clear();
  plan();
}

void Batch::enlist(CoreId partition) {
  if (enlisted_[number(partition)]) return;
  enlisted_.set(number(partition));
  partitions_.push_back(partition);
}

void Batch::move_replies(std::size_t begin, std::size_t end, resp::Buffer& out) {
  // Handing a large buffer over spares copying it.
  constexpr std::size_t least_handed = std::size_t{64} << 10;
  if (resp::Buffer& replies = requests[begin].lane->replies;
      replies.size() >= least_handed && out.empty() && fill_their_lane(begin, end)) {
    return out.swap(replies);
  }
  for (std::size_t position = begin; position < end;) position = append_reply(position, out);
}

/// Whether their replies, just as they are to be sent, are all that one lane holds.
bool Batch::fill_their_lane(std::size_t begin, std::size_t end) const {
  const Lane* const lane = requests[begin].lane;
  const auto is_whole_and_here = [lane](const Request& request) {
    return request.lane == lane && request.split_into == 0;
  };
  return lane->positions.size() == end - begin &&
         std::ranges::all_of(std::span(requests).subspan(begin, end - begin), is_whole_and_here);
}

std::size_t Batch::append_joined_reply(std::size_t position, resp::Buffer& out) const {
  const auto parts = std::span(requests).subspan(position, requests[position].split_into);
  const Command& command = *parts[0].command;
  resp::Writer writer(out, parts[0].protocol);
  const std::size_t mark = writer.mark();
  if (command.is(split_listing)) writer.array(parts.size());
  std::int64_t sum = 0;
  for (const Request& part : parts) {
    std::string_view reply = part.lane->reply(part.index_in_lane);
    const resp::Token first = resp::read_token(reply).value();
    if (first.type == resp::Type::error) {
      out.truncate(mark);
      writer.error(first.text);
      return position + parts.size();
    }
    sum += first.number;
    writer.raw(reply);
  }
  if (command.is(split_summing)) writer.integer(sum);
  if (command.is(split_ok)) writer.ok();
  return position + parts.size();
}

std::vector<Notice> Batch::merged_notices(const Notices& first) const {
  std::vector<Notice> merged;
  const auto merge = [&merged](const Notices& notices) {
    if (notices.empty()) return;
    const auto middle = std::ssize(merged);
    for (std::size_t i = 0; i < notices.size(); ++i) merged.push_back(notices[i]);
    std::ranges::inplace_merge(
        merged, merged.begin() + middle,
        [](const Notice& a, const Notice& b) { return a.position < b.position; });
  };
  merge(first);
  for_each_effects([&](const Effects& effects) { merge(effects.notices); });
  return merged;
}

void Batch::append_journal(resp::Buffer& out) const {
  if (requests.empty() || (partitions_.size() == 1 && loan_.positions.empty())) {
    return for_each_effects([&](const Effects& effects) { out.append(effects.journal.view()); });
  }
  for (const Request& request : requests) {
    if (request.lane == &answers_) continue;
    const auto& ends = request.lane->journal_ends;
    const std::size_t start = request.index_in_lane == 0 ? 0 : ends[request.index_in_lane - 1];
    out.append(
        request.lane->effects.journal.view().substr(start, ends[request.index_in_lane] - start));
  }
}

void Batch::refuse_all(std::string_view error) {
  const auto index = static_cast<std::uint32_t>(answers_.reply_ends.size());
  resp::Writer(answers_.replies, resp::Protocol::resp2).error(error);
  answers_.reply_ends.push_back(answers_.replies.size());
  // An empty one follows, for the server's own requests.
  answers_.reply_ends.push_back(answers_.replies.size());
  for (Request& request : requests) {
    if (request.command == nullptr) continue;
    request.lane = &answers_;
    request.index_in_lane = request.internal ? index + 1 : index;
  }
}

void Batch::clear() {
  if (partitions_.size() > 1 && !requests.empty()) {
    reclaim(args);
    reclaim(requests);
  }
  for (const CoreId partition : partitions_) lane(partition).clear();
  loan_.clear();
  answers_.clear();
  partitions_.clear();
  enlisted_.reset();
  lenders_.reset();
  loan_begin_ = SIZE_MAX;
  loan_end_ = 0;
  while (transactions_in_use_ > 0) transactions_[--transactions_in_use_].clear();
  reset(args);
  reset(requests);
  wants_clients = may_be_slow = task_is_local = false;
  allowance.release();
  sample.reset();
  task = nullptr;
}

}  // namespace mayfly::store
