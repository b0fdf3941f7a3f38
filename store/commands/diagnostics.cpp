#include "store/diagnostics/diagnostics.h"

#include "store/call.h"
#include "store/commands/catalog.h"
#include "store/run/session.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

Diagnostics& diagnostics_of(const Call& call) { return *call.store().diagnostics; }

void monitor(Call& call) {
  if (!std::exchange(call.session().monitoring, true)) {
    diagnostics_of(call).monitors.add(call.session().address);
  }
  call.reply.ok();
}

void slowlog_get(Call& call) {
  if (call.args.size() > 3) refuse_subcommand(call.args);
  const std::int64_t wanted =
      call.args.size() == 2 ? 10
                            : to_integer_in(call.args[2], -1, INT64_MAX,
                                            "ERR count should be greater than or equal to -1");
  auto entries = diagnostics_of(call).slow_log.newest_first();
  if (wanted >= 0 && wanted < std::ssize(entries)) entries.resize(static_cast<std::size_t>(wanted));
  call.reply.array(entries.size());
  for (const SlowLog::Entry* entry : entries) {
    call.reply.array(6);
    call.reply.integer(entry->id);
    call.reply.integer(entry->when.time_since_epoch() / std::chrono::seconds(1));
    call.reply.integer(entry->took.count());
    call.reply.bulks(entry->words);
    call.reply.bulk(entry->peer);
    call.reply.bulk(entry->client_name);
  }
}

void slowlog_len(Call& call) {
  call.reply.integer(diagnostics_of(call).slow_log.newest_first().size());
}

void slowlog_reset(Call& call) {
  diagnostics_of(call).slow_log.reset();
  call.reply.ok();
}

void latency_latest(Call& call) {
  const std::size_t mark = call.reply.mark();
  std::size_t count = 0;
  for (std::size_t event = 0; event < latency_event_names.size(); ++event) {
    const Spikes& spikes = diagnostics_of(call).latency[event];
    const auto recent = spikes.recent();
    if (recent.empty()) continue;
    call.reply.array(6);
    call.reply.bulk(latency_event_names[event]);
    call.reply.integer(recent.back().second);
    call.reply.integer(recent.back().millis);
    call.reply.integer(spikes.worst_millis());
    call.reply.integer(spikes.total_millis());
    call.reply.integer(spikes.count());
    ++count;
  }
  call.reply.array_at(mark, count);
}

/// Null if there is no such event.
Spikes* spikes_named(const Call& call, std::string_view name) {
  for (std::size_t event = 0; event < latency_event_names.size(); ++event) {
    if (latency_event_names[event] == name) return &diagnostics_of(call).latency[event];
  }
  return nullptr;
}

void latency_history(Call& call) {
  const Spikes* const spikes = spikes_named(call, call.args[2]);
  if (spikes == nullptr) return call.reply.array(0);
  const auto recent = spikes->recent();
  call.reply.array(recent.size());
  for (const Spikes::Spike spike : recent) {
    call.reply.array(2);
    call.reply.integer(spike.second);
    call.reply.integer(spike.millis);
  }
}

void latency_reset(Call& call) {
  std::size_t count = 0;
  for (const std::string_view name :
       call.args.size() > 2 ? call.args.subspan(2) : Args(latency_event_names)) {
    Spikes* const spikes = spikes_named(call, name);
    if (spikes != nullptr && spikes->reset()) ++count;
  }
  call.reply.integer(count);
}

/// Cumulative counts by bound in microseconds, for the buckets that hold any.
void write_buckets(resp::Writer& reply, const Histogram<command_bounds>& time) {
  const std::size_t mark = reply.mark();
  std::size_t count = 0;
  std::uint64_t calls = 0;
  for (std::size_t i = 0; i <= command_bounds.size(); ++i) {
    if (time.bucket(i) == 0) continue;
    // The last bucket has no bound, but no call in it took longer than all calls together.
    const Nanos bound = i < command_bounds.size() ? command_bounds[i]
                                                  : std::max(time.sum(), 4 * command_bounds.back());
    calls += time.bucket(i);
    reply.integer(std::chrono::ceil<std::chrono::microseconds>(bound).count());
    reply.integer(calls);
    ++count;
  }
  reply.map_at(mark, count);
}

void latency_histogram(Call& call) {
  const Args names = call.args.subspan(2);
  const std::size_t mark = call.reply.mark();
  std::size_t count = 0;
  for (const CommandFigures& figures : diagnostics_of(call).commands.since_reset()) {
    const std::string_view name = figures.command->name;
    const auto covers = [&](std::string_view word) {
      return is_word(word, name) || is_word(word, parent_name(*figures.command));
    };
    if (figures.time.count() == 0) continue;
    if (!names.empty() && std::ranges::none_of(names, covers)) continue;
    call.reply.bulk(name);
    call.reply.map(2);
    call.reply.bulk("calls");
    call.reply.integer(figures.time.count());
    call.reply.bulk("histogram_usec");
    write_buckets(call.reply, figures.time);
    ++count;
  }
  call.reply.map_at(mark, count);
}

constexpr std::uint32_t inspects = admin | everywhere;
constexpr std::uint32_t inspects_latency = inspects | not_in_scripts;

constexpr Command commands[] = {
    {"monitor", monitor, exactly(1), no_keys, admin | alone | not_in_scripts | not_in_transactions,
     "Receive a line for each command that runs, until RESET.",
     "The pubsub output limit applies. The monitor may still use keys. Not over CAF."},
    {"slowlog", nullptr, at_least(2), no_keys, 0, "Look at the commands that were slow."},
    {"slowlog|get", slowlog_get, at_least(2), no_keys, inspects,
     "Return the newest entries: 10, as many as asked, or all for -1.",
     "Every argument of a command that can carry a password is hidden."},
    {"slowlog|len", slowlog_len, exactly(2), no_keys, inspects, "Count the entries."},
    {"slowlog|reset", slowlog_reset, exactly(2), no_keys, inspects, "Remove every entry."},
    {"latency", nullptr, at_least(2), no_keys, 0, "Look at what held the server up.",
     "No DOCTOR or GRAPH."},
    {"latency|latest", latency_latest, exactly(2), no_keys, inspects_latency,
     "Return the latest and the worst spike of each event."},
    {"latency|history", latency_history, exactly(3), no_keys, inspects_latency,
     "Return an event's last 160 spikes, at most one a second."},
    {"latency|reset", latency_reset, at_least(2), no_keys, inspects_latency,
     "Forget the spikes of some events, or of all."},
    {"latency|histogram", latency_histogram, at_least(2), no_keys, inspects_latency,
     "Count the calls of some commands, or of all, by how long they took.",
     "Bounds grow by a factor of four. Quick commands that ran together share their mean time."},
};

}  // namespace

extern const Family diagnostics_family{"server", commands};

}  // namespace mayfly::store
