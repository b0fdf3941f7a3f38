#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "actors/clock.h"

/// The one order of batches. Each takes a ticket, and every actor that handles batches does so in
/// ticket order, so the outcome is that of running them one after another.
namespace mayfly::actors {

using store::CoreId;
using store::Ticket;
inline constexpr Ticket no_ticket = std::numeric_limits<Ticket>::max();

class TicketCounter {
 public:
  Ticket next() const { return next_; }

  /// The clock is read between the ticket before and this one, so times follow the order too.
  std::pair<Ticket, store::PreciseInstant> take(const Clock& clock) {
    for (Ticket ticket = next_;;) {
      const store::PreciseInstant time = clock.wall();
      if (next_.compare_exchange_weak(ticket, ticket + 1)) return {ticket, time};
    }
  }

 private:
  alignas(64) std::atomic<Ticket> next_ = 1;
};

/// Tells receivers for which tickets no more mail can come.
///
/// Before taking a ticket, a core holds the frontier at or below it; after sending what belongs
/// to the ticket, it moves on. Receivers are numbered: one a core, and one more.
class Frontier {
 public:
  /// `nudge` tells a receiver that the core it waited for has moved on.
  Frontier(const TicketCounter& tickets, std::size_t cores, std::function<void(std::size_t)> nudge)
      : tickets_(tickets), marks_(cores), nudge_(std::move(nudge)) {}

  void hold(CoreId core) { marks_[number(core)].held = tickets_.next(); }

  /// `ticket` is the core's lowest with mail still to send, or `no_ticket`.
  void move_on(CoreId core, Ticket ticket) {
    Mark& mark = marks_[number(core)];
    mark.held = ticket;
    for (std::size_t word = 0; word <= marks_.size() / word_bits; ++word) {
      if (mark.waiting[word] == 0) continue;
      for (auto bits = mark.waiting[word].exchange(0); bits != 0; bits &= bits - 1) {
        nudge_(word * word_bits + static_cast<std::size_t>(std::countr_zero(bits)));
      }
    }
  }

  /// All mail for lower tickets than the result has been sent. If that does not take in `wanted`,
  /// the receiver will be nudged.
  Ticket horizon(Ticket wanted, std::size_t receiver) {
    // Every partition asks about every batch, and one look at all the marks can serve them all.
    if (const Ticket known = last_horizon_; known > wanted) return known;
    Ticket horizon = tickets_.next();
    for (Mark& mark : marks_) {
      Ticket held = mark.held;
      if (held <= wanted) {
        mark.waiting[receiver / word_bits] |= std::uint64_t{1} << receiver % word_bits;
        held = mark.held;
      }
      horizon = std::min(horizon, held);
    }
    if (horizon > wanted) last_horizon_.store(horizon, std::memory_order_release);
    return horizon;
  }

 private:
  static constexpr std::size_t word_bits = 64;

  struct alignas(64) Mark {
    std::atomic<Ticket> held = no_ticket;
    std::array<std::atomic<std::uint64_t>, store::most_cores / word_bits + 1> waiting{};
  };

  const TicketCounter& tickets_;
  std::vector<Mark> marks_;
  std::function<void(std::size_t)> nudge_;
  alignas(64) std::atomic<Ticket> last_horizon_ = 0;
};

}  // namespace mayfly::actors
