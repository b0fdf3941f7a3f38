#include "actors/pinned_actor.h"

#include <spdlog/spdlog.h>

#include <caf/detail/sync_request_bouncer.hpp>
#include <caf/scheduler/abstract_coordinator.hpp>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace mayfly::actors {
namespace {

// A mailbox's reading side is compiled into CAF's library, where ThreadSanitizer sees no atomics.
// These tell it what the mailbox guarantees: a message is handled after it was sent, and an actor
// is woken after it went idle.
#ifdef __SANITIZE_THREAD__
void note_handing_over(void* object) { __tsan_release(object); }
void note_taking_over(void* object) { __tsan_acquire(object); }
#else
void note_handing_over(void*) {}
void note_taking_over(void*) {}
#endif

}  // namespace

PinnedActor::PinnedActor(caf::actor_config& config, Loop& loop)
    : caf::event_based_actor(config), loop_(loop), context_(&home_system()) {
  // CAF would end just this actor, and leave a server that hangs on some of its keys.
  set_exception_handler([](std::exception_ptr& thrown) -> caf::error {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      spdlog::critical("Stopping on an internal error: {}", error.what());
      spdlog::shutdown();
      std::abort();
    }
  });
}

void PinnedActor::enqueue(caf::mailbox_element_ptr message, caf::execution_unit*) {
  accept(std::move(message), loop_);
}

void PinnedActor::accept(caf::mailbox_element_ptr message, Loop& where) {
  const caf::message_id id = message->mid;
  const caf::strong_actor_ptr requester = id.is_request() ? message->sender : nullptr;
  note_handing_over(message.get());
  switch (mailbox().push_back(std::move(message))) {
    case caf::intrusive::inbox_result::unblocked_reader: schedule(where); break;
    case caf::intrusive::inbox_result::queue_closed:
      caf::detail::sync_request_bouncer{caf::exit_reason::unreachable}(requester, id);
      break;
    case caf::intrusive::inbox_result::success: break;
  }
}

// Never registered as running, so the actor system does not wait for it after its loop stopped.
void PinnedActor::launch(caf::execution_unit*, bool, bool) { schedule(loop_); }

caf::invoke_message_result PinnedActor::consume(caf::mailbox_element& message) {
  note_taking_over(&message);
  const caf::invoke_message_result result = caf::event_based_actor::consume(message);
  note_handing_over(&context_);
  return result;
}

void PinnedActor::schedule(Loop& where) {
  note_taking_over(&context_);
  intrusive_ptr_add_ref(ctrl());
  here_ = &where;
  homeward_ = false;
  where.schedule(*this);
}

void PinnedActor::run() {
  constexpr std::size_t most_messages = 64;
  // A guest takes one message at a time, since any of them may send it home.
  const std::size_t step = is_guest() ? 1 : most_messages;
  const auto take_step = [&] {
    note_handing_over(&context_);
    return resume(&context_, step);
  };
  for (std::size_t handled = step; take_step() == resume_later; handled += step) {
    if (handled < most_messages && !homeward_) continue;
    schedule(loop_);
    break;
  }
  intrusive_ptr_release(ctrl());
}

void PinnedActor::Context::exec_later(caf::resumable* job) { system().scheduler().enqueue(job); }

}  // namespace mayfly::actors
