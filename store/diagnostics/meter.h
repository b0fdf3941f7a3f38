#pragma once

#include "store/call.h"
#include "store/diagnostics/command_statistics.h"

/// Counting, timing and showing commands. See lane_meter.h for the requests of a lane.
namespace mayfly::store {

inline constexpr std::uint32_t splits = split_summing | split_listing | split_ok;
/// A command with one of these takes about as long as a few readings of the clock.
inline constexpr std::uint32_t quick = fast | brief | splits;

/// Time is estimated only where the estimate cannot be mistaken for a slow command: below this.
inline constexpr Nanos longest_estimate = Millis(1);

/// Whether every command must be timed by itself, for a monitor or a low threshold.
bool watched_closely(const Store& store);

/// Runs a step of a transaction or script: `execute`, and all that observes it.
void run_step(Workspace& workspace, Caller& caller, const Command& command, Args args,
              resp::Buffer& out);
/// Runs a command that holds no partition, and so can be neither shown nor put in the slow log.
/// Returns how long it took if that remains to be done.
std::optional<Nanos> run_unheld(Workspace& workspace, Caller& caller, const Command& command,
                                Args args, resp::Buffer& out);

/// Tells monitors of a command, if this is the moment: a script comes before its calls, and
/// anything else after it ran.
enum class Moment : std::uint8_t { before, after };
void show(Workspace& workspace, Moment moment, const Caller& caller, const Command& command,
          Args args);

/// Puts a command in the slow log and the latency history, if it took long enough.
void judge(Workspace& workspace, const Session& session, const Command& command, Args args,
           Nanos took);
bool is_slow(const Store& store, Nanos took);

/// A command ran, and answered with an error. `error` may be the encoded reply.
void count_failure(Workspace& workspace, const Command& command, std::string_view error);
/// A request was refused before it ran. `args` need not name a command.
void count_rejection(Store& store, CoreId core, Args args, std::string_view error);
/// The same for a script's call.
void count_rejected_call(Workspace& workspace, Args args, std::string_view error);

}  // namespace mayfly::store
