#pragma once

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/execution_unit.hpp>
#include <caf/send.hpp>

#include "actors/loop.h"
#include "actors/pinned_handle.h"

namespace mayfly::actors {

/// A CAF actor that runs on its own loop, instead of on CAF's scheduler, unless it is invited.
/// All that Mayfly knows of how CAF schedules is in this class.
class PinnedActor : public caf::event_based_actor, private Runnable {
 public:
  PinnedActor(caf::actor_config& config, Loop& loop);

  using caf::event_based_actor::enqueue;
  void enqueue(caf::mailbox_element_ptr message, caf::execution_unit*) override;
  void launch(caf::execution_unit*, bool lazy, bool hide) override;
  caf::invoke_message_result consume(caf::mailbox_element& message) override;

  /// Whether every message sent so far has been handled, or is being.
  bool has_no_mail() { return mailbox().empty(); }

  /// Sends a message and, if the actor is idle, runs it on the sender's loop `here`. For a little
  /// work that is much quicker than waking another core and waiting for its answer.
  /// It then handles any other mail there too, so it must use nothing of its own core's.
  template <class Message>
  static void invite(const PinnedHandle& actor, Message message, Loop& here) {
    static_cast<PinnedActor*>(caf::actor_cast<caf::abstract_actor*>(actor))
        ->accept(caf::make_mailbox_element(nullptr, caf::make_message_id(), {}, std::move(message)),
                 here);
  }

 protected:
  /// The loop that it is running on.
  Loop& here() const { return *here_; }
  bool is_guest() const { return here_ != &loop_; }
  /// Has `message`, and the mail before it, handled on its own loop.
  template <class Message>
  void go_home_for(Message message) {
    homeward_ = true;
    caf::anon_send(caf::actor_cast<caf::actor>(this), std::move(message));
  }

 private:
  /// Takes the unpinned actors that this one wakes to CAF's scheduler.
  class Context final : public caf::execution_unit {
   public:
    using caf::execution_unit::execution_unit;
    void exec_later(caf::resumable* job) override;
  };

  void accept(caf::mailbox_element_ptr message, Loop& where);
  void schedule(Loop& where);
  void run() override;

  Loop& loop_;
  Loop* here_ = &loop_;
  bool homeward_ = false;
  Context context_;
};

}  // namespace mayfly::actors
