#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "store/call.h"
#include "store/commands/identity.h"
#include "store/diagnostics/diagnostics.h"
#include "store/run/blocking.h"
#include "store/run/upkeep.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store {
namespace {

/// INFO's text, and what its sections draw on.
struct Report {
  template <class Value>
  void field(std::string_view name, const Value& value) {
    text += fmt::format("{}:{}\r\n", name, value);
  }
  void decimal(std::string_view name, double value) { field(name, fmt::format("{:.3f}", value)); }

  /// As a number, and for people under `name`_human.
  void bytes(std::string_view name, std::size_t count) {
    constexpr std::string_view units = "BKMGT";
    auto scaled = static_cast<double>(count);
    std::size_t unit = 0;
    for (; scaled >= 1024 && unit + 1 < units.size(); ++unit) scaled /= 1024;
    field(name, count);
    text += fmt::format("{}_human:{:.{}f}{}\r\n", name, scaled, unit == 0 ? 0 : 2, units[unit]);
  }

  std::string setting(std::string_view name) const {
    return setting_named(name)->get(store.settings);
  }

  const Call& call;
  Store& store = call.store();
  const ProcessFacts process = store.host.facts();
  const Counters totals = store.totals();
  std::string text = {};
};

void server(Report& report) {
  report.field("redis_version", compatible_redis_version);
  report.field("server_name", server_name);
  report.field("mayfly_version", MAYFLY_VERSION);
  report.field("redis_mode", "standalone");
  report.field("os", report.process.os);
  report.field("arch_bits", sizeof(void*) * 8);
  report.field("process_id", report.process.pid);
  report.field("tcp_port", report.store.settings.port);
  report.field("caf_port", report.store.settings.caf_port);
  report.field("threads", report.store.partition_count());
  report.field("server_time_usec", report.call.workspace.precise_now().time_since_epoch().count());
  report.field("uptime_in_seconds", report.process.uptime.count());
  report.field("uptime_in_days", report.process.uptime / std::chrono::days(1));
  report.field("config_file",
               absl::StrReplaceAll(report.store.settings.config_file, {{"\r", " "}, {"\n", " "}}));
}

void clients(Report& report) {
  report.field("connected_clients", report.process.clients);
  report.field("maxclients", report.setting("maxclients"));
  report.field("blocked_clients", blocked_client_count(report.store));
}

void memory(Report& report) {
  report.store.settle_heap(report.call.workspace.core());
  report.bytes("used_memory", report.store.used_memory());
  report.bytes("used_memory_rss", report.process.resident_bytes);
  report.bytes("total_system_memory", report.process.system_bytes);
  report.bytes("maxmemory", report.store.settings.memory_limit());
  report.field("maxmemory_policy", report.setting("maxmemory-policy"));
  std::size_t waiting = 0;
  for (const Shard& shard : report.store.shards()) waiting += shard.graveyard.size();
  report.field("lazyfree_pending_objects", waiting);
}

void persistence(Report& report) {
  const Persistence& state = report.store.persistence;
  const auto flag = [&](std::string_view name, bool value) { report.field(name, value ? 1 : 0); };
  const auto status = [&](std::string_view name, bool ok) {
    report.field(name, ok ? "ok" : "err");
  };
  const bool saving = state.snapshot_running || state.snapshot_wanted;
  flag("loading", state.loading);
  if (state.loading) report.decimal("loading_loaded_perc", state.loaded_share * 100);
  report.field("rdb_changes_since_last_save", report.store.change_count() - state.changes_saved);
  flag("rdb_bgsave_in_progress", saving);
  report.field("rdb_last_save_time", unix_millis(state.last_save) / 1000);
  status("rdb_last_bgsave_status", state.last_save_succeeded);
  report.field("rdb_saves", state.snapshots_taken);
  flag("aof_enabled", state.logged);
  flag("aof_rewrite_in_progress", state.logged && saving);
  flag("aof_rewrite_scheduled", state.logged && state.snapshot_running && state.snapshot_wanted);
  status("aof_last_bgrewrite_status", state.last_save_succeeded);
  status("aof_last_write_status", !state.logged || state.failure == 0);
  report.field("aof_current_size", state.snapshot_bytes + state.log_bytes);
  report.field("aof_base_size", state.snapshot_bytes.load());
}

void stats(Report& report) {
  constexpr std::pair<std::string_view, Count> counts[] = {
      {"total_connections_received", Count::connections_accepted},
      {"total_commands_processed", Count::commands},
      {"total_net_input_bytes", Count::bytes_in},
      {"total_net_output_bytes", Count::bytes_out},
      {"total_error_replies", Count::errors},
      {"rejected_connections", Count::connections_rejected},
      {"acl_access_denied_auth", Count::failed_logins},
      {"expired_keys", Count::expired_keys},
      {"expired_fields", Count::expired_fields},
      {"evicted_keys", Count::evicted_keys},
      {"active_defrag_hits", Count::moved_records},
      {"keyspace_hits", Count::hits},
      {"keyspace_misses", Count::misses},
      {"client_query_buffer_limit_disconnections", Count::input_limit_disconnections},
      {"client_output_buffer_limit_disconnections", Count::output_limit_disconnections},
  };
  for (const auto& [name, count] : counts) report.field(name, report.totals[count]);
  report.field("pubsub_channels", report.store.subscriptions.channels().size());
  report.field("pubsub_patterns", report.store.subscriptions.patterns().size());
  // Snapshots need no fork.
  report.field("total_forks", 0);
  report.field("latest_fork_usec", 0);
}

void expiry(Report& report) {
  const auto& lag = report.totals.lag;
  const auto mean = lag.sum() / std::max<std::uint64_t>(lag.count(), 1);
  report.decimal("expiry_lag_mean_ms", static_cast<double>(mean.count()) / 1000);
  report.field("expiry_lag_p50_ms", lag.bound_at(500) / Millis(1));
  report.field("expiry_lag_p99_ms", lag.bound_at(990) / Millis(1));

  std::size_t backlog = 0;
  for (const Shard& shard : report.store.shards()) {
    backlog += estimate_backlog(shard, report.call.now());
  }
  report.field("expiry_backlog", backlog);
}

void replication(Report& report) {
  report.field("role", "master");
  report.field("connected_slaves", 0);
}

void cpu(Report& report) {
  using Seconds = std::chrono::duration<double>;
  report.decimal("used_cpu_sys", Seconds(report.process.system_cpu).count());
  report.decimal("used_cpu_user", Seconds(report.process.user_cpu).count());
}

void commandstats(Report& report) {
  for (const CommandFigures& figures : report.store.diagnostics->commands.since_reset()) {
    const std::uint64_t calls = figures.time.count();
    const double micros = std::chrono::duration<double, std::micro>(figures.time.sum()).count();
    report.field(
        fmt::format("cmdstat_{}", figures.command->name),
        fmt::format("calls={},usec={:.0f},usec_per_call={:.2f},rejected_calls={},failed_calls={}",
                    calls, micros, calls == 0 ? 0 : micros / static_cast<double>(calls),
                    std::uint64_t{figures.rejected}, std::uint64_t{figures.failed}));
  }
}

void errorstats(Report& report) {
  for (const auto& [code, count] : report.store.diagnostics->errors.since_reset()) {
    report.field("errorstat_" + code, fmt::format("count={}", count));
  }
}

void cluster(Report& report) { report.field("cluster_enabled", 0); }

void keyspace(Report& report) {
  for (std::size_t db = 0; db < database_count; ++db) {
    std::size_t keys = 0;
    std::size_t timed = 0;
    long double millis_left = 0;
    for (const Shard& shard : report.store.shards()) {
      const Keyspace& share = shard[static_cast<Db>(db)];
      keys += share.size();
      timed += share.timed_count();
      millis_left += static_cast<long double>((share.mean_deadline() - report.call.now()).count()) *
                     static_cast<long double>(share.timed_count());
    }
    if (keys == 0) continue;
    const long double mean = millis_left > 0 ? millis_left / static_cast<long double>(timed) : 0;
    report.field(fmt::format("db{}", db), fmt::format("keys={},expires={},avg_ttl={}", keys, timed,
                                                      static_cast<std::int64_t>(mean)));
  }
}

struct Section {
  std::string_view name;
  std::string_view title;
  void (*write)(Report&);
  bool by_default = true;
};

constexpr Section sections[] = {
    {"server", "Server", server},
    {"clients", "Clients", clients},
    {"memory", "Memory", memory},
    {"persistence", "Persistence", persistence},
    {"stats", "Stats", stats},
    {"expiry", "Expiry", expiry},
    {"replication", "Replication", replication},
    {"cpu", "CPU", cpu},
    {"commandstats", "Commandstats", commandstats, false},
    {"errorstats", "Errorstats", errorstats},
    {"cluster", "Cluster", cluster},
    {"keyspace", "Keyspace", keyspace},
};

void info(Call& call) {
  constexpr std::string_view usual[] = {"default"};
  const Args asked = call.args.size() > 1 ? call.args.subspan(1) : usual;
  Report report{call};
  for (const Section& section : sections) {
    const auto covers = [&](std::string_view word) {
      return is_word(word, section.name) || (section.by_default && is_word(word, "default")) ||
             is_word(word, "all") || is_word(word, "everything");
    };
    if (std::ranges::none_of(asked, covers)) continue;
    report.text += fmt::format("{}# {}\r\n", report.text.empty() ? "" : "\r\n", section.title);
    section.write(report);
  }
  call.reply.verbatim(report.text);
}

constexpr Command commands[] = {
    {"info", info, at_least(1), no_keys, everywhere, "Describe the server, or the named sections.",
     "Fewer fields. `used_memory` counts keys, values and their tables. The Expiry section is new: "
     "the lag from deadline to removal (percentiles are bucket bounds, from 2 ms to 30 s), and an "
     "estimate of the keys that are due."},
};

}  // namespace

extern const Family info_family{"server", commands};

}  // namespace mayfly::store
