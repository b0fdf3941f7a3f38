#include "actors/core.h"

#include <caf/send.hpp>

#include "actors/cast.h"
#include "actors/client.h"
#include "actors/engine.h"
#include "actors/messages.h"
#include "store/store.h"

namespace mayfly::actors {

using namespace std::chrono_literals;

template <class Act>
void Core::for_each_client(Act act) {
  for (const auto& [id, client] : clients_) act(*client);
}

Core::Core(Engine& engine, CoreId id)
    : engine_(engine),
      id_(id),
      loop_(engine.clock(), id),
      dispatcher_(engine, id),
      congestion_pause_(loop_, [] {}),
      end_of_drain_(loop_, [this] { for_each_client([](Client& client) { client.close(); }); }) {}

Core::~Core() = default;

void Core::spawn_actors(caf::actor_system& system) {
  cast_ = std::make_unique<Cast>(Cast{
      spawn_partition(system, *this), spawn_reaper(system, *this), spawn_coordinator(system, *this),
      spawn_subscriber(system, *this), spawn_dispatcher(system, *this)});
}

void Core::dismiss_actors() {
  for (const caf::actor& actor :
       std::initializer_list<caf::actor>{cast_->partition, cast_->reaper, cast_->coordinator,
                                         cast_->subscriber, cast_->dispatcher}) {
    caf::anon_send_exit(actor, caf::exit_reason::kill);
  }
}

store::Store& Core::store() const { return engine_.store(); }

void Core::post(std::function<void()> errand) {
  caf::anon_send(cast_->dispatcher, Errand{std::move(errand)});
}

bool Core::turn(bool may_sleep) {
  may_sleep = may_sleep && !can_admit() && unflushed_.empty();
  if (may_sleep && served_clients_ && !loop_.has_mail()) loop_.give_way();
  loop_.poll(may_sleep && !served_clients_);
  bool busy = served_clients_ = admit_clients();
  busy |= loop_.run_actors();
  flush_clients();
  if (loop_.ring_alarms()) {
    busy = true;
    loop_.run_actors();
    flush_clients();
  }
  if (draining_ && clients_.empty() && !std::exchange(drained_, true)) engine_.core_drained();
  return busy;
}

bool Core::can_admit() const {
  // Rounds pile up behind a busy script, but its refusals and SCRIPT KILL need no room.
  return !ready_.empty() && (dispatcher_.has_room() || store().script.busy) &&
         !congestion_pause_.is_set();
}

bool Core::admit_clients() {
  // Each batch's replies wake a client, which is dear. But larger ones would outgrow the cache.
  constexpr std::size_t enough_requests = 4096;
  constexpr std::size_t enough_bytes = std::size_t{256} << 10;
  if (!can_admit()) return false;
  if (engine_.is_congested()) {
    congestion_pause_.set(1ms);
    return false;
  }
  std::unique_ptr<Round> round = dispatcher_.new_round();
  std::size_t bytes = 0;
  for (auto left = ready_.size();
       left > 0 && round->batch.requests.size() < enough_requests && bytes < enough_bytes; --left) {
    // A closed client's turn ends with the core letting go of it.
    const std::shared_ptr<Client> client = ready_.front()->shared_from_this();
    ready_.pop_front();
    client->take_turn(*round);
    bytes += client->take_traffic();
  }
  dispatcher_.submit(std::move(round));
  return true;
}

void Core::flush_clients() {
  // By index: flushing may add to the list.
  for (std::size_t i = 0; i < unflushed_.size(); ++i) unflushed_[i]->flush();
  unflushed_.clear();
}

void Core::adopt(std::shared_ptr<Client> client) {
  Client& adopted = *client;
  clients_.emplace(adopted.id(), std::move(client));
  draining_ ? adopted.close() : adopted.wake();
  adopted.review_patience();
}

void Core::forget(const Client& client) { clients_.erase(client.id()); }

std::vector<store::ClientFacts> Core::describe_clients() const {
  std::vector<store::ClientFacts> facts;
  for (const auto& [id, client] : clients_) {
    if (!client->closed()) facts.push_back(client->describe());
  }
  return facts;
}

void Core::drain() {
  constexpr auto longest_drain = 2s;
  draining_ = true;
  end_of_drain_.set(longest_drain);
  for_each_client([](Client& client) { client.end_input(); });
}

}  // namespace mayfly::actors
