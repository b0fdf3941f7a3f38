#include "store/run/lanes.h"

#include "store/call.h"
#include "store/diagnostics/lane_meter.h"
#include "store/diagnostics/latency_history.h"
#include "store/limit/demand.h"
#include "store/limit/room.h"
#include "store/run/blocking.h"
#include "store/run/prefetcher.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

std::vector<ClientFacts> gather_clients(Batch& batch) {
  std::vector<ClientFacts> clients;
  if (!batch.wants_clients) return clients;
  for (const CoreId partition : batch.partitions()) {
    const auto& local = batch.lane(partition).clients;
    clients.insert(clients.end(), local.begin(), local.end());
  }
  std::ranges::sort(clients,
                    [](const auto& a, const auto& b) { return a.address.id < b.address.id; });
  return clients;
}

/// Whoever holds every partition anyway delivers events at once, which spares a round and a sync.
void deliver_if_possible(Workspace& workspace) {
  const Store& store = workspace.store();
  if (store.feeds.empty() || !workspace.holds(store.all_partitions())) return;
  // During a load, the log says when.
  if (workspace.occasion().replaying || store.persistence.loading) return;
  while (workspace.deliver()) serve_waiters(workspace);
}

/// Returns the refusal, if the memory limit leaves the request no way to run.
std::string_view find_room(Workspace& workspace, Caller& caller, const Batch& batch,
                           const Request& request) {
  const LatencyProbe probe(workspace.store(), LatencyEvent::eviction_cycle,
                           workspace.precise_now());
  const auto demand = demand_of(workspace, batch, request);
  caller.short_of_memory = demand && !make_room(workspace, *demand);
  return caller.short_of_memory && request.command->is(writes) ? out_of_memory : "";
}

/// Prepares a request that is timed by itself. Returns false if it was refused instead.
bool begin_alone(Workspace& workspace, LaneMeter& meter, Caller& caller, const Batch& batch,
                 const Request& request, bool killed, resp::Buffer& out) {
  meter.settle();
  std::string_view refusal;
  if (killed && !request.internal) {
    refusal = "ERR This client was killed";
  } else if (request.needs_room) {
    refusal = find_room(workspace, caller, batch, request);
    meter.restart();
  }
  if (refusal.empty()) {
    meter.begin(caller);
    return true;
  }
  resp::Writer(out, request.protocol).error(refusal);
  meter.reject(refusal);
  return false;
}

/// Runs the lane's remaining requests that stand before `end_position`.
void run_lane(Batch& batch, Lane& lane, Workspace& workspace, std::size_t end_position,
              std::span<const ClientFacts> clients) {
  const std::size_t hard_limit = batch.store().settings.normal_output.hard;
  const auto& positions = lane.positions;
  const auto end = std::ranges::lower_bound(positions, end_position);
  if (positions.begin() + std::ssize(lane.reply_ends) == end) return;
  Prefetcher prefetcher(batch.store());
  LaneMeter meter(batch, lane, workspace);
  const Session* session = nullptr;
  bool killed = false;
  std::size_t reply_limit = SIZE_MAX;

  for (auto next = positions.begin() + std::ssize(lane.reply_ends); next != end;) {
    auto group_end = next;
    while (group_end != end && !prefetcher.full()) {
      const Request& request = batch.requests[*group_end++];
      const Shard* const owner =
          request.borrows ? nullptr : &batch.store().shard(request.partition);
      batch.for_each_key(request,
                         [&](Db db, std::string_view key) { prefetcher.want(db, key, owner); });
    }
    prefetcher.fetch_records();

    for (; next != group_end; ++next) {
      Request& request = batch.requests[*next];
      if (request.session != session) {
        session = request.session;
        killed = *session->killed;
        if (hard_limit > 0) reply_limit = lane.replies.size() + hard_limit;
      }
      Caller caller{request.session, request.db,          request.protocol, Caller::Via::client,
                    reply_limit,     request.transaction, clients};
      lane.effects.notices.set_position(*next);
      const bool pooled = meter.pools(*request.command) && !killed && !request.needs_room;
      const bool runs =
          pooled || begin_alone(workspace, meter, caller, batch, request, killed, lane.replies);
      const bool failed = runs && !execute(workspace, caller, *request.command,
                                           batch.args_of(request), lane.replies);
      lane.reply_ends.push_back(lane.replies.size());
      if (failed) [[unlikely]]
        meter.note_failure();
      if (!workspace.stirred.empty()) serve_waiters(workspace);
      if (!pooled) meter.end(caller);
      if (workspace.logging()) {
        lane.journal_ends.push_back(lane.effects.journal.size());
        if (const Ticket ticket = workspace.take_dependency()) request.depends_on = ticket;
      }
    }
    meter.settle();
  }
  meter.finish();
  deliver_if_possible(workspace);
  if (workspace.logging()) lane.journal_ends.back() = lane.effects.journal.size();
}

/// Another core wrote the requests and read the last replies. In a loop this tight the waits for
/// its cache overlap.
void fetch_from_origin(const Batch& batch, Lane& lane) {
  const auto positions = std::span(lane.positions).subspan(lane.reply_ends.size());
  for (const std::uint32_t position : positions) {
    const Request& request = batch.requests[position];
    const Args args = batch.args_of(request);
    __builtin_prefetch(&request.session->killed);
    __builtin_prefetch(&request.depends_on);
    __builtin_prefetch(args[args.size() > 1 ? 1 : 0].data());
    __builtin_prefetch(args.back().data() + args.back().size());
  }
  constexpr std::size_t usual_reply = 40;
  const std::span<char> room = lane.replies.room(0);
  std::fill_n(room.begin(), std::min(room.size(), positions.size() * usual_reply), 0);
}

void run_own_lane(Batch& batch, CoreId partition, CoreId here, std::size_t end_position) {
  Lane& lane = batch.lane(partition);
  if (here != batch.origin()) fetch_from_origin(batch, lane);
  PartitionSet held;
  held.set(number(partition));
  Workspace workspace(batch.store(), here, held, batch.occasion, lane.effects);
  run_lane(batch, lane, workspace, end_position, lane.clients);
  if (!batch.sample) return;
  keep_up(workspace, batch.store().shard(partition), *batch.sample);
  deliver_if_possible(workspace);
}

}  // namespace

void run_before_loan(Batch& batch, CoreId partition, CoreId here) {
  run_own_lane(batch, partition, here, batch.lends(partition) ? batch.loan_begin() : SIZE_MAX);
}

void run_loan(Batch& batch, CoreId here) {
  Lane& loan = batch.loan();
  Workspace workspace(batch.store(), here, batch.lenders(), batch.occasion, loan.effects);
  run_lane(batch, loan, workspace, SIZE_MAX, gather_clients(batch));
  if (!batch.task) return;
  deliver_if_possible(workspace);
  batch.task(workspace);
}

void run_after_loan(Batch& batch, CoreId partition, CoreId here) {
  run_own_lane(batch, partition, here, SIZE_MAX);
}

}  // namespace mayfly::store
