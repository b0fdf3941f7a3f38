#include "net/http/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "actors/engine.h"
#include "net/http/health.h"
#include "store/diagnostics/diagnostics.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::net::http {
namespace {

using prometheus::MetricType;
using store::Count;
using Labels = std::vector<prometheus::ClientMetric::Label>;

double seconds(std::chrono::duration<double> time) { return time.count(); }

/// Families of metrics. Each sample goes to the family that was begun last.
class Sheet {
 public:
  Sheet& gauge(const std::string& name, const std::string& help) {
    return begin(name, help, MetricType::Gauge);
  }
  Sheet& counter(const std::string& name, const std::string& help) {
    return begin(name + "_total", help, MetricType::Counter);
  }
  Sheet& histogram(const std::string& name, const std::string& help) {
    return begin(name + "_seconds", help, MetricType::Histogram);
  }

  template <class Number>
  Sheet& add(const Number& value, Labels labels = {}) {
    prometheus::ClientMetric& metric = sample(std::move(labels));
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
    return *this;
  }

  template <const auto& Bounds>
  Sheet& add(const store::Histogram<Bounds>& counted, Labels labels = {}) {
    auto& histogram = sample(std::move(labels)).histogram;
    histogram.sample_sum = seconds(counted.sum());
    for (std::size_t i = 0; i <= Bounds.size(); ++i) {
      histogram.sample_count += counted.bucket(i);
      histogram.bucket.push_back(
          {histogram.sample_count,
           i < Bounds.size() ? seconds(Bounds[i]) : std::numeric_limits<double>::infinity()});
    }
    return *this;
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  Sheet& begin(const std::string& name, const std::string& help, MetricType type) {
    families_.push_back({"mayfly_" + name, help, type});
    return *this;
  }
  prometheus::ClientMetric& sample(Labels labels) {
    return families_.back().metric.emplace_back(prometheus::ClientMetric{std::move(labels)});
  }

  std::vector<prometheus::MetricFamily> families_;
};

void describe_process(Sheet& sheet, const store::Store& store) {
  const store::ProcessFacts process = store.host.facts();
  sheet.gauge("build_info", "Always 1.").add(1, {{"version", MAYFLY_VERSION}});
  sheet.gauge("healthy", "Whether /healthz succeeds.").add(!ailment_of(store));
  sheet.gauge("loading", "Whether stored data is being loaded.").add(store.persistence.loading);
  sheet.gauge("script_busy", "Whether a script has run past its time limit.")
      .add(store.script.busy);
  sheet.gauge("uptime_seconds", "Time since the start.").add(process.uptime.count());
  sheet.counter("cpu_seconds", "Processor time used.")
      .add(seconds(process.user_cpu), {{"mode", "user"}})
      .add(seconds(process.system_cpu), {{"mode", "system"}});
  sheet.gauge("clients", "Connected clients.").add(process.clients);
  sheet.gauge("clients_limit", "The setting maxclients.").add(store.settings.maxclients);
  sheet.gauge("memory_used_bytes", "Memory taken by keys, values and their tables.")
      .add(store.used_memory());
  sheet.gauge("memory_limit_bytes", "The setting maxmemory. 0 is no limit.")
      .add(store.settings.memory_limit());
  sheet.gauge("memory_resident_bytes", "Resident memory of the process.")
      .add(process.resident_bytes);
}

void describe_counts(Sheet& sheet, const store::Store& store) {
  struct Counter {
    Count count;
    const char* name;
    const char* help;
  };
  constexpr Counter counters[] = {
      {Count::commands, "commands_processed", "Commands of all kinds."},
      {Count::errors, "error_replies", "Replies that were errors."},
      {Count::hits, "keyspace_hits", "Reads that found their key."},
      {Count::misses, "keyspace_misses", "Reads that did not find their key."},
      {Count::expired_keys, "expired_keys", "Keys removed at their deadline."},
      {Count::expired_fields, "expired_fields", "Hash fields removed at their deadline."},
      {Count::evicted_keys, "evicted_keys", "Keys removed to keep within the memory limit."},
      {Count::connections_accepted, "connections_accepted", "Connections accepted."},
      {Count::connections_rejected, "connections_rejected", "Connections refused at maxclients."},
      {Count::failed_logins, "failed_logins", "Wrong passwords."},
      {Count::bytes_in, "received_bytes", "Bytes read from clients."},
      {Count::bytes_out, "sent_bytes", "Bytes written to clients."},
      {Count::output_limit_disconnections, "dropped_subscribers",
       "Subscribers and other clients that were disconnected at their output limit."},
  };
  const store::Counters totals = store.totals_since_start();
  for (const auto& [count, name, help] : counters) sheet.counter(name, help).add(totals[count]);
  sheet.histogram("expiry_lag", "Time from a deadline to the removal.").add(totals.lag);
}

void describe_commands(Sheet& sheet, const store::Store& store) {
  const auto commands = store.diagnostics->commands.since_start();
  const auto add_each = [&](auto figure) {
    for (const store::CommandFigures& figures : commands) {
      sheet.add(figure(figures), {{"command", std::string(figures.command->name)}});
    }
  };
  sheet.counter("commands", "Calls of a command.");
  add_each([](const auto& figures) { return figures.time.count(); });
  sheet.counter("command_failures", "Calls that answered with an error.");
  add_each([](const auto& figures) { return figures.failed; });
  sheet.counter("command_rejections", "Requests that were refused before they ran.");
  add_each([](const auto& figures) { return figures.rejected; });
  sheet.histogram("command_duration", "Time that a call took to run.");
  add_each([](const auto& figures) { return figures.time; });
}

void describe_disk(Sheet& sheet, const store::Store& store) {
  sheet.histogram("sync_duration", "Time that a sync of the log took.")
      .add(store.diagnostics->log_syncs);
  sheet.gauge("log_bytes", "Size of the log.").add(store.persistence.log_bytes);
  sheet.gauge("snapshot_bytes", "Size of the snapshot.").add(store.persistence.snapshot_bytes);
}

void describe_partitions(Sheet& sheet, const actors::Survey& survey) {
  using store::PartitionFacts;
  const auto gauge = [&](const char* name, const char* help, std::size_t PartitionFacts::* fact) {
    sheet.gauge(name, help);
    for (std::size_t i = 0; i < survey.partitions.size(); ++i) {
      sheet.add(survey.partitions[i].*fact, {{"partition", std::to_string(i)}});
    }
  };
  gauge("keys", "Keys held.", &PartitionFacts::keys);
  gauge("expiring_keys", "Keys that have a deadline.", &PartitionFacts::timed_keys);
  gauge("partition_memory_bytes", "A partition's share of the used memory, from a sample of keys.",
        &PartitionFacts::bytes);
  gauge("reaper_backlog_keys", "Keys that are due and not yet removed, from a sample.",
        &PartitionFacts::backlog);
}

void describe_feeds(Sheet& sheet, const actors::Survey& survey) {
  std::size_t total = 0;
  std::size_t largest = 0;
  std::uint64_t dropped = 0;
  for (const store::FeedFacts& feed : survey.feeds) {
    total += feed.backlog;
    largest = std::max(largest, feed.backlog);
    dropped += feed.dropped;
  }
  sheet.gauge("feeds", "Feeds in all databases.").add(survey.feeds.size());
  sheet.gauge("feed_backlog_entries", "Unacknowledged entries in all feeds.").add(total);
  sheet.gauge("feed_largest_backlog_entries", "The most unacknowledged entries in one feed.")
      .add(largest);
  sheet.gauge("feed_dropped_entries", "Entries that the present feeds have lost to MAXLEN.")
      .add(dropped);
}

}  // namespace

std::string metrics_text(actors::Lookout& lookout) {
  const store::Store& store = lookout.engine().store();
  const actors::Survey& survey = lookout.survey();
  Sheet sheet;
  describe_process(sheet, store);
  describe_counts(sheet, store);
  describe_commands(sheet, store);
  describe_disk(sheet, store);
  sheet.gauge("survey_age_seconds", "Age of the figures on partitions, feeds and snapshots.")
      .add(seconds(lookout.engine().clock().steady() - survey.asked));
  if (!survey.partitions.empty()) {
    describe_partitions(sheet, survey);
    describe_feeds(sheet, survey);
    sheet.gauge("last_snapshot_failed", "Whether the latest snapshot failed.")
        .add(survey.snapshot_failed);
  }
  return sheet.text();
}

}  // namespace mayfly::net::http
