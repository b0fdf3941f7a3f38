#include "actors/engine.h"

#include <fmt/format.h>
#include <pthread.h>

#include <caf/actor_system_config.hpp>
#include <caf/send.hpp>

#include "actors/cast.h"
#include "actors/disk_cast.h"
#include "actors/messages.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::actors {

void configure(caf::actor_system_config& config) {
  // The default, work stealing, polls for work and so burns a core while idle.
  config.set("scheduler.policy", caf::atom("sharing"));
  config.set("scheduler.max-threads", 1);
}

Engine::Engine(caf::actor_system& system, store::Store& store, const Clock& clock)
    : queued(tickets, store.partition_count(),
             [this](std::size_t i) { caf::anon_send(cores_[i]->cast().partition, Nudge{}); }),
      finished(tickets, store.partition_count(),
               [this](std::size_t i) {
                 caf::anon_send(i < cores_.size() ? cores_[i]->cast().subscriber : disk->log_writer,
                                Nudge{});
               }),
      store_(store),
      clock_(clock) {
  for (std::size_t i = 0; i < store.partition_count(); ++i) {
    cores_.push_back(std::make_unique<Core>(*this, static_cast<CoreId>(i)));
    cores_.back()->spawn_actors(system);
  }
}

Engine::~Engine() { dismiss_actors(); }

void Engine::dismiss_actors() {
  if (std::exchange(dismissed_, true)) return;
  for (const auto& core : cores_) core->dismiss_actors();
  for (bool busy = true; std::exchange(busy, false);) {
    for (const auto& core : cores_) busy |= core->loop().run_actors();
  }
}

void Engine::start() try {
  for (const auto& owned : cores_) {
    threads_.emplace_back([this, core = owned.get()] {
      pthread_setname_np(pthread_self(), fmt::format("core-{}", number(core->id())).c_str());
      while (!stopping_) core->turn(true);
    });
  }
} catch (const std::system_error& error) {
  stop();
  throw std::runtime_error(fmt::format("cannot start more than {} of {} threads: {}",
                                       threads_.size(), cores_.size(), error.what()));
}

void Engine::drain() {
  for (const auto& core : cores_) core->post([&core] { core->drain(); });
  for (std::size_t drained = 0; drained < cores_.size(); drained = cores_drained_) {
    cores_drained_.wait(drained);
  }
}

void Engine::core_drained() {
  ++cores_drained_;
  cores_drained_.notify_all();
}

void Engine::stop() {
  stopping_ = true;
  for (const auto& core : cores_) core->post([] {});
  for (std::thread& thread : threads_) thread.join();
}

bool Engine::is_congested() const {
  // A key that is evicted during a snapshot stays in memory until the writer has taken it.
  constexpr std::size_t least_backlog = std::size_t{5} << 20;
  const std::size_t backlog = store_.persistence.snapshot_backlog;
  if (backlog > least_backlog) {
    const std::size_t limit = store_.settings.memory_limit();
    if (limit > 0 && store_.used_memory() + backlog > limit) return true;
  }
  // A load needs no holding back, and its clients should hear LOADING.
  const std::size_t events = store_.persistence.loading ? 0 : store_.feeds.undelivered_bytes.load();
  return bytes_in_post + events + backlog > most_bytes_in_post;
}

void Engine::serve_while_busy(CoreId id) {
  // Requests that were queued behind the script before it ran over get BUSY too.
  constexpr store::Millis revocation_period(10);
  const auto revoke = [this](Core& core) {
    if (store_.script.busy) core.dispatcher().revoke_unstarted(store::busy_with_script);
  };
  if (clock_.steady() >= next_revocation_) {
    next_revocation_ = clock_.steady() + revocation_period;
    for (const auto& other : cores_) {
      other->id() == id ? revoke(*other) : other->post([&other, revoke] { revoke(*other); });
    }
  }
  core(id).turn(false);
}

}  // namespace mayfly::actors
