// Times what keeps batches in order, for scripts/bench. Two threads take turns, so that each use
// has to fetch the cache lines from the other core, as it would among many.

#include <benchmark/benchmark.h>

#include "actors/order.h"

namespace mayfly::actors {
namespace {

void await_turn(const TicketCounter& turns, const benchmark::State& state) {
  while (turns.next() % 2 != static_cast<Ticket>(state.thread_index())) {
  }
}

void ticket(benchmark::State& state) {
  static TicketCounter tickets;
  const Clock clock;
  while (state.KeepRunning()) {
    await_turn(tickets, state);
    tickets.take(clock);
  }
}

/// One look at the marks of `Cores` cores, all of which the other thread has just moved.
template <std::size_t Cores>
void frontier(benchmark::State& state) {
  static TicketCounter turns;
  static TicketCounter tickets;
  static Frontier marks(tickets, Cores, [](std::size_t) {});
  const Clock clock;
  while (state.KeepRunning()) {
    await_turn(turns, state);
    const Ticket newest = tickets.take(clock).first;
    const SteadyTime start = clock.steady();
    benchmark::DoNotOptimize(marks.horizon(newest, 0));
    state.SetIterationTime(std::chrono::duration<double>(clock.steady() - start).count());
    for (std::size_t i = 0; i < Cores; ++i) marks.move_on(static_cast<CoreId>(i), no_ticket);
    turns.take(clock);
  }
}

constexpr int rounds = 100'000;
BENCHMARK(ticket)->Threads(2)->Iterations(rounds)->UseRealTime();
BENCHMARK(frontier<8>)->Threads(2)->Iterations(rounds)->UseManualTime();
BENCHMARK(frontier<64>)->Threads(2)->Iterations(rounds)->UseManualTime();

}  // namespace
}  // namespace mayfly::actors

BENCHMARK_MAIN();
