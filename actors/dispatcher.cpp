#include "actors/dispatcher.h"

#include "actors/cast.h"
#include "actors/client.h"
#include "actors/disk_cast.h"
#include "actors/engine.h"
#include "actors/messages.h"
#include "actors/pinned_actor.h"
#include "store/disk/journal.h"
#include "store/store.h"

namespace mayfly::actors {
namespace {

class DispatcherActor final : public PinnedActor {
 public:
  DispatcherActor(caf::actor_config& config, Core& core)
      : PinnedActor(config, core.loop()), core_(core) {}

  caf::behavior make_behavior() override {
    return {
        [this](const Ran& ran) { core_.dispatcher().ran(*ran.round); },
        [](const Errand& errand) { errand.run(); },
    };
  }

 private:
  Core& core_;
};

/// A loan later in the same batch, or another round, may have delivered its events already.
bool awaits_delivery(const Round& round) {
  return round.batch.awaits_delivery() && round.batch.store().feeds.undelivered_bytes > 0;
}

}  // namespace

caf::actor spawn_dispatcher(caf::actor_system& system, Core& core) {
  return system.spawn<DispatcherActor>(core);
}

std::unique_ptr<Round> Dispatcher::new_round() {
  if (spare_.empty()) return std::make_unique<Round>(engine_.store(), id_);
  std::unique_ptr<Round> round = std::move(spare_.back());
  spare_.pop_back();
  return round;
}

void Dispatcher::submit(std::unique_ptr<Round> owned) {
  Round& round = *owned;
  store::Batch& batch = round.batch;
  batch.plan();
  if (batch.partitions().empty() && (!round.has_listener || engine_.store().script.busy)) {
    // All of it was answered on admission, so it has no place in the order.
    for (const Round::Part& part : round.parts) part.client->finish(batch, part, nullptr);
    return recycle(std::move(owned));
  }

  engine_.queued.hold(id_);
  if (under_way_.empty()) engine_.finished.hold(id_);
  const store::Persistence& persistence = engine_.store().persistence;
  const auto [ticket, time] = engine_.tickets.take(engine_.clock());
  round.ticket = ticket;
  // Only the server's own batches touch keys during a load, and one of those ends it.
  const bool replaying = round.parts.empty() && persistence.loading;
  batch.occasion = {ticket, time, persistence.safe, persistence.failure, replaying};
  batch.replan_for_waiters();
  round.lanes_running = batch.partitions().size();
  round.lenders_missing = batch.lenders().count();
  under_way_.push_back(std::move(owned));
  for (const CoreId partition : batch.partitions()) {
    Core& owner = engine_.core(partition);
    PinnedActor::invite(owner.cast().partition, Piece{ticket, &round},
                        round.host_for(owner.loop(), engine_.core(id_).loop()));
  }
  engine_.queued.move_on(id_, no_ticket);
  if (batch.partitions().empty()) ran(round);
}

void Dispatcher::submit(store::Sample sample) {
  std::unique_ptr<Round> round = new_round();
  round->batch.sample = sample;
  round->revocable = false;
  submit(std::move(round));
}

std::unique_ptr<Round> Dispatcher::round_for(std::function<void(store::Workspace&)> task) {
  std::unique_ptr<Round> round = new_round();
  round->batch.task = std::move(task);
  round->revocable = false;
  return round;
}

void Dispatcher::submit(std::function<void(store::Workspace&)> task) {
  submit(round_for(std::move(task)));
}

void Dispatcher::submit_local(std::function<void(store::Workspace&)> task) {
  std::unique_ptr<Round> round = round_for(std::move(task));
  round->batch.task_is_local = true;
  submit(std::move(round));
}

void Dispatcher::ran(Round& round) {
  // Ahead of the replies, so that a client's next request finds the events of its last.
  if (awaits_delivery(round)) ask_for_delivery();
  const Ticket depends_on = engine_.store().persistence.logged ? send_changes(round) : 0;
  store::Notices replies;
  for (const Round::Part& part : round.parts) part.client->finish(round.batch, part, &replies);
  post(round.ticket, depends_on, round.batch.merged_notices(replies));

  const auto place =
      std::ranges::find_if(under_way_, [&](const auto& other) { return other.get() == &round; });
  recycle(std::move(*place));
  under_way_.erase(place);
  engine_.finished.move_on(id_, under_way_.empty() ? no_ticket : under_way_.front()->ticket);
}

void Dispatcher::ask_for_delivery() {
  // One that has yet to run comes after every round that has, and so serves them all.
  if (engine_.delivery_asked.exchange(true)) return;
  submit([this](store::Workspace&) { engine_.delivery_asked = false; });
}

void Dispatcher::revoke_unstarted(std::string_view error) {
  for (const auto& round : under_way_) {
    if (!round->revocable || round->parts.empty() || !round->revoke()) continue;
    round->batch.refuse_all(error);
    for (const Round::Part& part : round->parts) part.client->finish(round->batch, part, nullptr);
    round->parts.clear();
  }
}

Ticket Dispatcher::send_changes(const Round& round) {
  std::size_t bytes = 0;
  std::uint64_t next_log = 0;
  Ticket depends_on = 0;
  round.batch.for_each_effects([&](const store::Effects& effects) {
    bytes += effects.journal.size();
    next_log = std::max(next_log, effects.next_log);
    depends_on = std::max(depends_on, effects.depends_on);
  });
  if (bytes == 0 && next_log == 0) return depends_on;

  const auto journal = std::make_shared<resp::Buffer>();
  journal->room(bytes + 2 * store::longest_number);
  store::journal::write_time(*journal,
                             std::chrono::floor<store::Millis>(round.batch.occasion.time));
  round.batch.append_journal(*journal);
  engine_.bytes_in_post += journal->size();
  caf::anon_send(engine_.disk->log_writer,
                 Changes{round.ticket, journal, next_log, awaits_delivery(round)});
  return round.ticket;
}

/// Sends each core the notices for its clients, as one message.
void Dispatcher::post(Ticket ticket, Ticket depends_on, std::span<const store::Notice> notices) {
  if (notices.empty()) return;
  std::vector<std::shared_ptr<store::Notices>> sacks(engine_.core_count());
  std::vector<std::size_t> addressed;
  for (const store::Notice& notice : notices) {
    for (const store::ClientAddress recipient : notice.recipients) {
      std::vector<store::ClientAddress>& neighbours = neighbours_[number(recipient.core)];
      if (neighbours.empty()) addressed.push_back(number(recipient.core));
      neighbours.push_back(recipient);
    }
    for (const std::size_t core : addressed) {
      if (sacks[core] == nullptr) sacks[core] = std::make_shared<store::Notices>();
      sacks[core]->draft().append(notice.bytes);
      sacks[core]->send(notice.kind, neighbours_[core]);
      neighbours_[core].clear();
    }
    addressed.clear();
  }
  for (std::size_t core = 0; core < sacks.size(); ++core) {
    if (sacks[core] == nullptr) continue;
    engine_.bytes_in_post += sacks[core]->footprint();
    caf::anon_send(engine_.core(static_cast<CoreId>(core)).cast().subscriber,
                   Post{ticket, depends_on, std::move(sacks[core])});
  }
}

void Dispatcher::recycle(std::unique_ptr<Round> round) {
  constexpr std::size_t most_spare = 4;
  if (spare_.size() == most_spare) return;
  round->batch.clear();
  round->parts.clear();
  round->stage.store(Round::Stage::queued, std::memory_order_relaxed);
  round->revocable = true;
  round->has_listener = false;
  spare_.push_back(std::move(round));
}

}  // namespace mayfly::actors
