#pragma once

#include <algorithm>
#include <deque>

#include "actors/messages.h"
#include "actors/pinned_actor.h"

namespace mayfly::actors {

/// An actor that handles items in the order of their `ticket`, of which each has its own. It holds
/// an item until no earlier one can still arrive.
/// Receives: Item, Nudge, Cleared.
template <class Item>
class OrderedActor : public PinnedActor {
 public:
  /// `receiver` is its number at the frontier.
  OrderedActor(caf::actor_config& config, Loop& loop, Frontier& frontier, std::size_t receiver)
      : PinnedActor(config, loop), frontier_(frontier), receiver_(receiver) {}

  caf::behavior make_behavior() override { return behavior_with(); }

 protected:
  /// Is called whenever an item may have become ready.
  virtual void take_ready() = 0;

  template <class... Handlers>
  caf::behavior behavior_with(Handlers... more) {
    return {
        [this](Item& item) {
          hold(std::move(item));
          take_ready();
        },
        [this](Nudge) { take_ready(); },
        [this](Cleared cleared) {
          cleared_ = std::max(cleared_, cleared.horizon);
          clearing_ = false;
          take_ready();
        },
        more...,
    };
  }

  /// The next item, if its turn has come.
  const Item* ready() {
    return !items_.empty() && is_first(items_[0].ticket) ? &items_[0] : nullptr;
  }

  /// Removes the item that is `ready`.
  Item take() {
    Item item = std::move(items_.front());
    items_.pop_front();
    cleared_ = std::max(cleared_, item.ticket + 1);
    return item;
  }

 private:
  void hold(Item item) {
    const auto earlier = std::find_if(items_.rbegin(), items_.rend(),
                                      [&](const Item& held) { return held.ticket < item.ticket; });
    items_.insert(earlier.base(), std::move(item));
  }

  /// If not, a Nudge or a Cleared is on its way.
  bool is_first(Ticket ticket) {
    if (ticket <= cleared_) return true;
    if (clearing_) return false;
    const Ticket horizon = frontier_.horizon(ticket - 1, receiver_);
    if (horizon < ticket) return false;
    // Everything below the horizon has been sent, but some of it may still be in the mailbox.
    if (has_no_mail()) {
      cleared_ = horizon;
      return true;
    }
    clearing_ = true;
    caf::anon_send(caf::actor_cast<caf::actor>(this), Cleared{horizon});
    return false;
  }

  Frontier& frontier_;
  std::size_t receiver_;
  std::deque<Item> items_;
  Ticket cleared_ = 1;  // Every item with a lower ticket has arrived.
  bool clearing_ = false;
};

}  // namespace mayfly::actors
