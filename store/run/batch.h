#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "resp/writer.h"
#include "store/limit/allowance.h"
#include "store/run/occasion.h"
#include "store/run/session.h"
#include "store/run/upkeep.h"

namespace mayfly::store {

/// The requests of a batch that run in one place, and what came of them.
struct alignas(64) Lane {
  std::string_view reply(std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : reply_ends[index - 1];
    return {replies.view().data() + start, reply_ends[index] - start};
  }
  void clear();

  std::vector<std::uint32_t> positions;
  resp::Buffer replies;
  /// One for each request that has run.
  std::vector<std::size_t> reply_ends;
  Effects effects;
  /// Where each request's changes end in the journal, if there is a log.
  std::vector<std::size_t> journal_ends;
  /// The clients of the partition's core, if a request wants them.
  std::vector<ClientFacts> clients;
};

struct Request {
  /// Null if it was answered on admission.
  const Command* command = nullptr;
  Session* session = nullptr;
  const Transaction* transaction = nullptr;
  std::uint32_t first_arg = 0;
  std::uint32_t arg_count = 0;
  /// If a command was split by key: on its first request, into how many.
  std::uint32_t split_into = 0;
  /// And on each, how many of them come before it.
  std::uint32_t part = 0;
  /// As they were at this point of the client's pipeline.
  Db db{};
  resp::Protocol protocol = resp::Protocol::resp2;
  /// Where its keys are, unless it `borrows` several partitions.
  CoreId partition{};
  bool borrows = false;
  /// It may meet the memory limit, so it holds every partition and makes room first.
  bool needs_room = false;
  /// The server sent it on the client's behalf.
  bool internal = false;
  /// On a split command's first request: a partition has put the command in the slow log.
  bool noted_slow = false;

  /// Where its reply will be.
  Lane* lane = nullptr;
  std::uint32_t index_in_lane = 0;
  /// If it only reports a command that ran on admission: how long that took.
  std::uint32_t took_micros = 0;
  /// The ticket that must be safe on disk before the reply may be sent, or zero.
  Ticket depends_on = 0;
};

/// The requests that one core read in one turn, or one slice of a partition's upkeep.
///
/// It is filled by `admit`, planned, and run. Each partition runs its own lane. Requests that need
/// several partitions at once make up one loan: each of those partitions runs its lane as far as
/// the loan's start, the loan runs on all of them, and they go on. The outcome is that of running
/// the requests in order.
class Batch {
 public:
  Batch(Store& store, CoreId origin);

  Store& store() const { return store_; }
  CoreId origin() const { return origin_; }
  Args args_of(const Request& request) const {
    return Args(args).subspan(request.first_arg, request.arg_count);
  }
  /// Calls `visit(db, key)` for each key of the request, a transaction's included.
  template <class Visit>
  void for_each_key(const Request& request, Visit visit) const;

  /// The request that was added last runs with these partitions, instead of on its own.
  void lend_to_last(const PartitionSet& partitions);
  /// Adds a request whose reply has just been appended to `answers().replies`.
  void add_answered(Session& session);
  Lane& answers() { return answers_; }
  /// An empty transaction that lasts as long as the batch.
  Transaction& spare_transaction();

  /// Deals the requests out to the lanes.
  void plan();
  /// Call once the batch has its ticket: only then is it known who may be blocked ahead of it.
  void replan_for_waiters();

  /// The partitions that have a part in it.
  std::span<const CoreId> partitions() const { return partitions_; }
  bool lends(CoreId partition) const { return lenders_[number(partition)]; }
  const PartitionSet& lenders() const { return lenders_; }
  Lane& lane(CoreId partition) { return lanes_[number(partition)]; }
  Lane& loan() { return loan_; }
  std::size_t loan_begin() const { return loan_begin_; }

  /// Appends the replies of the requests from `begin` to `end`. Call it once for each.
  void move_replies(std::size_t begin, std::size_t end, resp::Buffer& out);
  /// Appends the reply of the request at `position`, and returns the position of the next.
  std::size_t append_reply(std::size_t position, resp::Buffer& out) const {
    const Request& request = requests[position];
    if (request.split_into > 0) [[unlikely]]
      return append_joined_reply(position, out);
    out.append(request.lane->reply(request.index_in_lane));
    return position + 1;
  }
  /// All of the lanes' notices by position, after any in `first` that have the same one.
  std::vector<Notice> merged_notices(const Notices& first) const;

  /// Appends the lanes' changes in the order of their requests.
  void append_journal(resp::Buffer& out) const;
  /// Calls `visit` with each lane's effects.
  template <class Visit>
  void for_each_effects(Visit visit) const {
    visit(loan_.effects);
    for (const CoreId partition : partitions_) visit(lanes_[number(partition)].effects);
  }

  bool awaits_delivery() const {
    bool awaits = false;
    for_each_effects([&](const Effects& effects) { awaits |= effects.awaits_delivery; });
    return awaits;
  }

  /// Answers every request that has not run with `error`. No lane may run afterwards.
  void refuse_all(std::string_view error);
  void clear();

  /// Views into the clients' input, which stays put until the batch is done.
  std::vector<std::string_view> args;
  std::vector<Request> requests;
  bool wants_clients = false;
  /// A request that is not in the loan may take long.
  bool may_be_slow = false;
  /// `task` holds only the origin's partition.
  bool task_is_local = false;
  Allowance allowance;
  /// Upkeep for the origin's partition.
  std::optional<Sample> sample;
  /// Work of the server's own, which runs on the origin while holding every partition.
  /// Events are delivered to their feeds first.
  std::function<void(Workspace&)> task;
  Occasion occasion;

 private:
  std::size_t append_joined_reply(std::size_t position, resp::Buffer& out) const;
  bool fill_their_lane(std::size_t begin, std::size_t end) const;
  void enlist(CoreId partition);

  Store& store_;
  CoreId origin_;
  std::vector<Lane> lanes_;
  Lane loan_;
  Lane answers_;
  std::vector<CoreId> partitions_;
  PartitionSet enlisted_;
  PartitionSet lenders_;
  std::size_t loan_begin_ = SIZE_MAX;
  std::size_t loan_end_ = 0;
  std::deque<Transaction> transactions_;
  std::size_t transactions_in_use_ = 0;
};

template <class Visit>
void Batch::for_each_key(const Request& request, Visit visit) const {
  const auto in_db = [&](const std::string_view& key) { visit(request.db, key); };
  request.command->keys.for_each(args_of(request), in_db);
  if (request.transaction == nullptr) return;
  for (const auto& step : request.transaction->steps) {
    step.command->keys.for_each(request.transaction->args_of(step), in_db);
  }
  for (const auto& [db, key] : request.transaction->watched) visit(db, key);
}

}  // namespace mayfly::store
