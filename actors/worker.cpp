#include "actors/worker.h"

#include <pthread.h>

#include "actors/messages.h"
#include "actors/pinned_actor.h"

namespace mayfly::actors {
namespace {

class Porter final : public PinnedActor {
 public:
  using PinnedActor::PinnedActor;

  caf::behavior make_behavior() override {
    return {[](const Errand& errand) { errand.run(); }};
  }
};

}  // namespace

Worker::Worker(caf::actor_system& system, const Clock& clock)
    : loop_(clock), porter_(system.spawn<Porter>(loop_)) {}

Worker::~Worker() { dismiss(porter_); }

void Worker::post(std::function<void()> errand) {
  caf::anon_send(porter_, Errand{std::move(errand)});
}

void Worker::start(const char* thread_name) {
  thread_ = std::thread([this, thread_name] {
    pthread_setname_np(pthread_self(), thread_name);
    // Waking this thread must not interrupt a loop on the same CPU. That alone makes durable
    // writes at pipeline 1 an eighth faster.
    const sched_param priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &priority);
    while (!stopping_) turn(true);
  });
}

void Worker::stop() {
  if (!thread_.joinable()) return;
  post([this] { stopping_ = true; });
  thread_.join();
}

bool Worker::turn(bool may_sleep) {
  loop_.poll(may_sleep);
  const bool ran = loop_.run_actors();
  return loop_.ring_alarms() || ran;
}

void Worker::dismiss(const caf::actor& actor) {
  caf::anon_send_exit(actor, caf::exit_reason::kill);
  while (loop_.run_actors()) {
  }
}

}  // namespace mayfly::actors
