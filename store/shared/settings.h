#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/events.h"
#include "store/shared/eviction.h"
#include "store/shared/password.h"

namespace mayfly::store {

/// A client is disconnected when its unsent output passes `hard`, or stays above `soft` for
/// `soft_seconds`. Zero turns either off.
struct OutputLimit {
  std::atomic<std::size_t> hard = 0;
  std::atomic<std::size_t> soft = 0;
  std::atomic<std::int64_t> soft_seconds = 0;
};

/// What the server is set to. CONFIG SET holds every partition, so commands may read any of it.
/// The atomic members are those that connections read too.
struct Settings {
  /// Applies each setting's declared default.
  Settings();

  std::uint16_t port = 0;
  /// Zero is off.
  std::uint16_t caf_port = 0;
  std::vector<std::string> bind;
  /// Empty is off.
  std::string unix_socket;
  unsigned unix_socket_mode = 0;

  /// Zero is off.
  std::uint16_t tls_port = 0;
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_authorities;
  /// "yes", "no" or "optional".
  std::string tls_auth_clients;
  /// "yes", "no" or "auto".
  std::string caf_tls;

  Password password;
  std::atomic<std::size_t> login_seconds = 0;
  /// For these two, zero is off.
  std::atomic<std::size_t> idle_seconds = 0;
  std::atomic<std::size_t> keepalive_seconds = 0;

  std::string dir;
  /// Empty if there is nothing to import.
  std::string import_rdb;
  /// Zero asks for one on each core that the process may use, and is replaced at start.
  std::size_t threads = 0;
  /// "debug", "verbose", "notice", "warning" or "nothing".
  std::string loglevel;
  NotifyFlags notify;
  /// In milliseconds. Zero is no limit.
  std::size_t script_time_limit = 0;

  /// In microseconds. Negative is off.
  std::atomic<std::int64_t> slowlog_threshold = 0;
  std::size_t slowlog_length = 0;
  /// In milliseconds. Zero is off.
  std::atomic<std::size_t> latency_threshold = 0;

  /// Absolute, or empty if there is none.
  std::string config_file;
  /// Empty for standard output.
  std::string logfile;
  std::string pidfile;
  bool daemonize = false;
  /// "no", "systemd" or "auto".
  std::string supervised;
  std::string password_file;
  bool protected_mode = true;
  /// Set at start if the server may not be without a password.
  bool needs_password = false;
  /// What Redis would have kept its data under in `dir`.
  std::string foreign_dump;
  std::string foreign_log;
  std::string foreign_log_folder;

  struct SaveRule {
    std::chrono::seconds period;
    std::uint64_t changes;
  };
  enum class SyncPolicy : std::uint8_t { always, everysec, no };
  struct Files {
    bool log;
    bool any;
  };

  bool writes_files() const { return appendonly || !save_rules.empty(); }

  bool appendonly = true;
  std::vector<SaveRule> save_rules;
  std::atomic<SyncPolicy> sync_policy = SyncPolicy::always;
  std::atomic<bool> failed_snapshot_stops_writes = true;
  std::size_t least_compacted_log = 0;
  std::size_t log_growth_percent = 0;
  /// Once the server runs, the files that it writes cannot be changed.
  std::optional<Files> files_fixed;

  /// In bytes. Zero is no limit.
  std::size_t memory_limit() const {
    return maxmemory_percent > 0 ? machine_memory / 100 * maxmemory_percent : maxmemory.load();
  }

  /// What the machine or the process's cgroup has. Set at start.
  std::size_t machine_memory = 0;
  /// The limit as it was given: as a share of that or, if the share is zero, in bytes.
  std::atomic<std::size_t> maxmemory_percent = 0;
  std::atomic<std::size_t> maxmemory = 0;
  Eviction eviction;

  std::atomic<std::size_t> maxclients = 0;
  std::atomic<std::size_t> longest_value = 0;
  std::atomic<std::size_t> input_limit = 0;
  OutputLimit normal_output;
  OutputLimit subscriber_output;

  /// Zero is off.
  std::uint16_t http_port = 0;
  std::vector<std::string> http_hosts;
};

/// Declares a setting. Flags, the file, CONFIG, `--help` and the docs derive from this.
struct Setting {
  enum class Change : std::uint8_t { at_start, any_time };
  enum Trait : std::uint8_t {
    plain = 0,
    /// Takes several words, which `set` gets joined by spaces.
    list = 1,
    /// Repeated in the file, or among the flags, it adds to the list. An empty value clears it.
    accumulates = 2,
    /// Its value appears in no log and no error.
    secret = 4,
    /// Names a file. Given in a configuration file that sets `dir`, it is relative to that.
    path = 8,
  };

  bool is(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  std::string_view default_value;
  Change change;
  std::string_view help;
  /// Throws std::invalid_argument with the cause, and then changes nothing.
  void (*set)(Settings&, std::string_view);
  std::string (*get)(const Settings&);
  unsigned traits = plain;
  std::string_view other_name = {};
};

std::span<const Setting> all_settings();
/// By either of its names, in any letter case. Null if there is none.
const Setting* setting_named(std::string_view name);

}  // namespace mayfly::store
