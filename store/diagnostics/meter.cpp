#include "store/diagnostics/meter.h"

#include <fmt/format.h>

#include "store/diagnostics/diagnostics.h"
#include "store/run/session.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

using std::chrono::microseconds;

/// Enough of an error to know it again.
constexpr std::size_t error_beginning = 64;

Underway& underway_in(const Workspace& workspace) {
  return workspace.store().diagnostics->underway[number(workspace.core())];
}

std::string_view text_of(std::string_view error) {
  if (error.starts_with('-')) error.remove_prefix(1);
  if (error.ends_with("\r\n")) error.remove_suffix(2);
  return error;
}

void count_error(Store& store, CoreId core, std::string_view error) {
  store.counters(core).add(Count::errors);
  store.diagnostics->errors.add(core, text_of(error));
}

bool runs_script(const Command& command) { return command.name.starts_with("eval"); }

bool reaches_slow_log(const Store& store, Nanos took) {
  const std::int64_t threshold = store.settings.slowlog_threshold;
  return threshold >= 0 && took / microseconds(1) >= threshold;
}

/// The command that `args` was meant to call, even with the wrong number of words.
const Command* intended_by(Args args) {
  constexpr std::size_t longest_name = 32;
  if (args.empty() || args[0].contains('|')) return nullptr;
  const Command* const command = command_named(args[0]);
  if (command == nullptr || args.size() == 1) return command;
  const Command* const subcommand =
      command_named(fmt::format("{}|{}", command->name, args[1].substr(0, longest_name)));
  return subcommand != nullptr || command->run == nullptr ? subcommand : command;
}

/// `execute`, counted. Returns how long it took, unless that was only estimated: two readings of
/// the clock would add a third to a quick step, so one measurement stands for several.
std::optional<Nanos> run_counted(Workspace& workspace, Caller& caller, const Command& command,
                                 Args args, resp::Buffer& out) {
  constexpr int uses_of_a_sample = 15;
  constexpr Nanos longest_sample = microseconds(5);
  constexpr std::size_t longest_small_value = 4096;
  Store& store = workspace.store();
  CommandStatistics::Row& row = *store.diagnostics->commands.row(workspace.core(), command);
  const std::size_t mark = out.size();
  const bool estimated =
      row.sample_uses > 0 && args.back().size() <= longest_small_value && !watched_closely(store);

  const auto start = estimated ? std::chrono::steady_clock::time_point() : store.host.steady_time();
  const bool succeeded = execute(workspace, caller, command, args, out);
  if (estimated) {
    --row.sample_uses;
  } else {
    row.sample = store.host.steady_time() - start;
    const bool typical = (command.traits & quick) != 0 && row.sample < longest_sample;
    row.sample_uses = typical ? uses_of_a_sample : 0;
  }
  row.time.add(row.sample);

  if (!succeeded) {
    const std::string_view error = text_of(out.view().substr(mark));
    count_failure(workspace, command, error);
    if (caller.via == Caller::Via::script) {
      underway_in(workspace).script_error = error.substr(0, error_beginning);
    }
  }
  return estimated ? std::nullopt : std::optional(row.sample);
}

}  // namespace

bool watched_closely(const Store& store) {
  return store.diagnostics->monitors.any() ||
         reaches_slow_log(store, longest_estimate - microseconds(1));
}

void run_step(Workspace& workspace, Caller& caller, const Command& command, Args args,
              resp::Buffer& out) {
  const Monitors& monitors = workspace.store().diagnostics->monitors;
  if (monitors.any()) show(workspace, Moment::before, caller, command, args);
  const std::optional<Nanos> took = run_counted(workspace, caller, command, args, out);
  if (monitors.any()) show(workspace, Moment::after, caller, command, args);
  if (took) judge(workspace, *caller.session, command, args, *took);
}

std::optional<Nanos> run_unheld(Workspace& workspace, Caller& caller, const Command& command,
                                Args args, resp::Buffer& out) {
  const Store& store = workspace.store();
  const std::optional<Nanos> took = run_counted(workspace, caller, command, args, out);
  return took && (store.diagnostics->monitors.any() || is_slow(store, *took)) ? took : std::nullopt;
}

void show(Workspace& workspace, Moment moment, const Caller& caller, const Command& command,
          Args args) {
  if (runs_script(command) != (moment == Moment::before)) return;
  const bool scripted = caller.via == Caller::Via::script;
  workspace.store().diagnostics->monitors.show(
      workspace, underway_in(workspace).shown_bytes, caller.db,
      scripted ? std::string_view("lua") : caller.session->peer, command, args);
}

bool is_slow(const Store& store, Nanos took) {
  return reaches_slow_log(store, took) ||
         (took >= Millis(1) && store.settings.latency_threshold > 0);
}

void judge(Workspace& workspace, const Session& session, const Command& command, Args args,
           Nanos took) {
  Store& store = workspace.store();
  note_latency(store, command.is(fast) ? LatencyEvent::fast_command : LatencyEvent::command, took,
               workspace.precise_now());
  if (!reaches_slow_log(store, took)) return;
  store.diagnostics->slow_log.add(workspace, session, command, args,
                                  std::chrono::floor<microseconds>(took));
}

void count_failure(Workspace& workspace, const Command& command, std::string_view error) {
  Store& store = workspace.store();
  if (auto* const row = store.diagnostics->commands.row(workspace.core(), command))
    row->failed += 1;
  if (runs_script(command)) {
    const std::string met = std::exchange(underway_in(workspace).script_error, {});
    if (!met.empty() && text_of(error).starts_with(met)) return;
  }
  count_error(store, workspace.core(), error);
}

void count_rejection(Store& store, CoreId core, Args args, std::string_view error) {
  if (const Command* const command = intended_by(args)) {
    store.diagnostics->commands.row(core, *command)->rejected += 1;
  }
  count_error(store, core, error);
}

void count_rejected_call(Workspace& workspace, Args args, std::string_view error) {
  count_rejection(workspace.store(), workspace.core(), args, error);
  underway_in(workspace).script_error = error.substr(0, error_beginning);
}

}  // namespace mayfly::store
