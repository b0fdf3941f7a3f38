#include "store/shared/settings.h"

#include <fmt/format.h>

#include <charconv>

#include "store/arguments.h"
#include "store/longest_string.h"
#include "store/shared/setting_values.h"

namespace mayfly::store {
namespace {

using namespace setting_values;
using enum Setting::Change;

template <auto member, std::int64_t least, std::int64_t most>
constexpr Setting eviction_number(std::string_view name, std::string_view default_value,
                                  std::string_view help) {
  return {name,
          default_value,
          any_time,
          help,
          [](Settings& settings, std::string_view text) {
            settings.eviction.*member = within(whole_number(text), least, most);
          },
          [](const Settings& settings) { return std::to_string(settings.eviction.*member); }};
}

/// A setting that clients and start-up scripts expect, and that has only one value here.
template <const std::string_view& value>
constexpr Setting fixed(std::string_view name, Setting::Change change, std::string_view help) {
  return {name,
          value,
          change,
          help,
          [](Settings&, std::string_view text) {
            if (!is_word(text, value)) reject(fmt::format("only \"{}\" is supported", value));
          },
          [](const Settings&) { return std::string(value); }};
}

template <auto member>
constexpr Setting foreign_file(std::string_view name, std::string_view default_value) {
  return {name,
          default_value,
          at_start,
          "Never written: Redis's data under this name in dir keeps an empty store from starting.",
          [](Settings& settings, std::string_view text) {
            if (text.contains('/')) reject("argument must be a name, not a path");
            settings.*member = text;
          },
          get_text<member>};
}

void set_password(Settings& settings, std::string_view text) {
  if (text.size() > Password::longest) {
    reject(fmt::format("argument must be at most {} bytes long", Password::longest));
  }
  if (text.empty() && settings.needs_password) {
    reject("this server binds beyond loopback, so protected-mode wants a password");
  }
  settings.password.set(text);
}

void set_socket_mode(Settings& settings, std::string_view text) {
  unsigned mode = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), mode, 8);
  if (error != std::errc() || end != text.end() || mode > 0777) {
    reject("argument must be an octal mode from 0 to 777");
  }
  settings.unix_socket_mode = mode;
}

constexpr std::string_view client_checks[] = {"no", "yes", "optional"};
constexpr std::string_view gateway_modes[] = {"no", "yes", "auto"};
constexpr std::string_view log_levels[] = {"debug", "verbose", "notice", "warning", "nothing"};
constexpr std::string_view supervisors[] = {"no", "systemd", "auto"};

constexpr std::string_view sixteen = "16";
static_assert(database_count == 16);

constexpr Setting table[] = {
    {"port", "6379", at_start, "The TCP port for RESP clients in plain text. 0 is off.",
     set_port<&Settings::port>, get_number<&Settings::port>},
    {"bind", "127.0.0.1", at_start,
     "The addresses to listen on, separated by spaces. * is all of IPv4 and ::* all of IPv6. One "
     "that begins with - is passed over if the machine lacks it.",
     set_bind,
     [](const Settings& settings) { return fmt::format("{}", fmt::join(settings.bind, " ")); },
     Setting::list},
    {"caf-port", "0", at_start, "The TCP port for CAF actors in other processes. 0 is off.",
     set_port<&Settings::caf_port>, get_number<&Settings::caf_port>},
    {"protected-mode", "yes", at_start,
     "Whether a server that binds beyond loopback must have a password.",
     set_switch<&Settings::protected_mode>, get_switch<&Settings::protected_mode>},
    {"requirepass-file", "", at_start,
     "A file whose one line is the password, to keep it out of ps.",
     set_text<&Settings::password_file>, get_text<&Settings::password_file>, Setting::path},
    {"http-port", "0", at_start, "The TCP port for /healthz, /metrics and the page. 0 is off.",
     set_port<&Settings::http_port>, get_number<&Settings::http_port>},
    {"http-allowed-hosts", "", at_start,
     "More host names by which /metrics and the page may be asked for, as globs.",
     [](Settings& settings, std::string_view text) { settings.http_hosts = words_in(text); },
     [](const Settings& settings) {
       return fmt::format("{}", fmt::join(settings.http_hosts, " "));
     },
     Setting::list | Setting::accumulates},
    {"unixsocket", "", at_start, "The path of a Unix socket for RESP clients.",
     set_text<&Settings::unix_socket>, get_text<&Settings::unix_socket>, Setting::path},
    {"unixsocketperm", "0", at_start,
     "That socket's mode in octal, such as 770. 0 lets in its owner alone.", set_socket_mode,
     [](const Settings& settings) { return fmt::format("{:o}", settings.unix_socket_mode); }},
    {"tls-port", "0", at_start, "The TCP port for RESP clients over TLS. 0 is off.",
     set_port<&Settings::tls_port>, get_number<&Settings::tls_port>},
    {"tls-cert-file", "", at_start, "The server's certificate and its chain, in PEM.",
     set_text<&Settings::tls_certificate>, get_text<&Settings::tls_certificate>, Setting::path},
    {"tls-key-file", "", at_start, "That certificate's key, in PEM without a passphrase.",
     set_text<&Settings::tls_key>, get_text<&Settings::tls_key>, Setting::path},
    {"tls-ca-cert-file", "", at_start, "The authorities that sign clients' certificates, in PEM.",
     set_text<&Settings::tls_authorities>, get_text<&Settings::tls_authorities>, Setting::path},
    {"tls-auth-clients", "yes", at_start,
     "Whether a TLS client must show a certificate: yes, no, or optional (checked if shown).",
     set_word<&Settings::tls_auth_clients, client_checks>, get_text<&Settings::tls_auth_clients>},
    {"caf-tls", "auto", at_start,
     "Whether caf-port speaks TLS: yes, no, or auto (whenever tls-port is set).",
     set_word<&Settings::caf_tls, gateway_modes>, get_text<&Settings::caf_tls>},
    {"tcp-keepalive", "300", any_time,
     "Seconds of silence after which TCP probes a RESP client, for new connections. 0 is never.",
     set_number<&Settings::keepalive_seconds, whole_number, 0, INT16_MAX>,
     get_number<&Settings::keepalive_seconds>},
    {"requirepass", "", any_time,
     "The password that every client must give. Those already connected stay logged in.",
     set_password, [](const Settings& settings) { return settings.password.text(); },
     Setting::secret},
    {"login-timeout", "10", any_time,
     "Seconds that a new client has for its TLS handshake and its password: 3 to 3600.",
     // Less would not outlast the delay after wrong guesses.
     set_number<&Settings::login_seconds, whole_number, 3, 3600>,
     get_number<&Settings::login_seconds>},
    {"timeout", "0", any_time,
     "Seconds after which an idle RESP client is closed, unless it is blocked or subscribed. 0 is "
     "never.",
     set_number<&Settings::idle_seconds, whole_number, 0, INT32_MAX>,
     get_number<&Settings::idle_seconds>},
    {"dir", "mayfly-data", at_start, "The folder for the server's files.", set_dir,
     get_text<&Settings::dir>},
    {"import-rdb", "", at_start, "A dump of Redis or Valkey to load into an empty store.",
     set_text<&Settings::import_rdb>, get_text<&Settings::import_rdb>, Setting::path},
    foreign_file<&Settings::foreign_dump>("dbfilename", "dump.rdb"),
    foreign_file<&Settings::foreign_log>("appendfilename", "appendonly.aof"),
    foreign_file<&Settings::foreign_log_folder>("appenddirname", "appendonlydir"),
    {"threads", "0", at_start,
     "Threads, each with a partition of the keys: 1 to 256, or 0 for one on each usable core.",
     set_number<&Settings::threads, whole_number, 0, most_cores>, get_number<&Settings::threads>},
    {"loglevel", "notice", any_time, "How much to log: debug, verbose, notice, warning or nothing.",
     set_word<&Settings::loglevel, log_levels>, get_text<&Settings::loglevel>},
    {"logfile", "", at_start,
     "The file to log to, instead of standard output. It may be rotated with no signal.",
     set_text<&Settings::logfile>, get_text<&Settings::logfile>, Setting::path},
    {"pidfile", "", at_start, "A file that holds the server's process id while it runs.",
     set_text<&Settings::pidfile>, get_text<&Settings::pidfile>, Setting::path},
    {"daemonize", "no", at_start, "Whether to go into the background once ready.",
     set_switch<&Settings::daemonize>, get_switch<&Settings::daemonize>},
    {"supervised", "no", at_start,
     "With systemd or auto, a server that systemd started tells it when it is ready, and does not "
     "daemonize.",
     set_word<&Settings::supervised, supervisors>, get_text<&Settings::supervised>},
    {"notify-keyspace-events", "", any_time,
     "The keyspace notifications to publish, in Redis's letters. Ex announces expired keys.",
     set_notify, [](const Settings& settings) { return settings.notify.letters; }},
    {"slowlog-log-slower-than", "10000", any_time,
     "Microseconds that put a command in the slow log. 0 is every command, and -1 none.",
     [](Settings& settings, std::string_view text) {
       const std::int64_t micros = whole_number(text);
       if (micros < -1)
         reject(fmt::format("argument must be between -1 and {} inclusive", unbounded));
       settings.slowlog_threshold = micros;
     },
     [](const Settings& settings) { return std::to_string(settings.slowlog_threshold); },
     Setting::plain, "commandlog-execution-slower-than"},
    {"slowlog-max-len", "128", any_time, "The entries that the slow log keeps: up to 1000000.",
     set_number<&Settings::slowlog_length, whole_number, 0, 1'000'000>,
     get_number<&Settings::slowlog_length>, Setting::plain, "commandlog-slow-execution-max-len"},
    {"latency-monitor-threshold", "0", any_time,
     "Milliseconds that put an event in LATENCY's history. 0 is off.",
     set_number<&Settings::latency_threshold, whole_number, 0, unbounded>,
     get_number<&Settings::latency_threshold>},
    {"maxclients", "10000", any_time, "The most clients connected at once.",
     set_number<&Settings::maxclients, whole_number, 1, UINT32_MAX>,
     get_number<&Settings::maxclients>},
    {"proto-max-bulk-len", "512mb", any_time, "The longest argument or string: 1mb to 512mb.",
     set_number<&Settings::longest_value, byte_size, mebibyte, longest_string>,
     get_number<&Settings::longest_value>},
    {"client-query-buffer-limit", "1gb", any_time,
     "The most input that a client may have waiting, or queued for EXEC. At least 1mb.",
     set_number<&Settings::input_limit, byte_size, mebibyte, unbounded>,
     get_number<&Settings::input_limit>},
    {"client-output-buffer-limit", "normal 1gb 0 0 pubsub 32mb 8mb 60", any_time,
     "For each class of client: the unsent output that disconnects it at once, and the amount "
     "that does after so many seconds. 0 is no limit. A replica class is allowed, and limits "
     "nobody.",
     set_output_limits, get_output_limits, Setting::list},
    {"lua-time-limit", "5000", any_time,
     "Milliseconds that a script may run before other clients get BUSY. 0 is no limit.",
     set_number<&Settings::script_time_limit, whole_number, 0, unbounded>,
     get_number<&Settings::script_time_limit>, Setting::plain, "busy-reply-threshold"},
    {"appendonly", "yes", any_time,
     "Whether every change goes to a log. CONFIG SET accepts only the value that it has.",
     set_appendonly, get_switch<&Settings::appendonly>},
    {"appendfsync", "always", any_time,
     "When the log is synced: always (before a write is acknowledged), everysec, or no (when the "
     "system chooses).",
     set_sync_policy, get_sync_policy},
    {"save", "3600 1 300 100 60 10000", any_time,
     "With appendonly no: pairs of seconds and changes after which a snapshot is taken. With the "
     "empty string too, no file is ever written.",
     set_save_rules, get_save_rules, Setting::list | Setting::accumulates},
    {"stop-writes-on-bgsave-error", "yes", any_time,
     "With appendonly no and save rules: whether writes are refused from a failed snapshot until "
     "one succeeds.",
     set_switch<&Settings::failed_snapshot_stops_writes>,
     get_switch<&Settings::failed_snapshot_stops_writes>},
    {"auto-aof-rewrite-min-size", "64mb", any_time,
     "The least log that a snapshot is taken to replace.",
     set_number<&Settings::least_compacted_log, byte_size, 0, unbounded>,
     get_number<&Settings::least_compacted_log>},
    {"auto-aof-rewrite-percentage", "100", any_time,
     "How large the log may grow, as a share of the snapshot, before a new one replaces it. 0 is "
     "never.",
     set_number<&Settings::log_growth_percent, whole_number, 0, 100'000>,
     get_number<&Settings::log_growth_percent>},
    fixed<sixteen>("databases", at_start, "Only 16."),
    {"maxmemory", "75%", any_time,
     "The most memory for data: a size such as 100mb, or a share of what the machine or its cgroup "
     "has. 0 is no limit.",
     set_maxmemory,
     [](const Settings& settings) { return std::to_string(settings.memory_limit()); }},
    {"maxmemory-policy", "noeviction", any_time,
     "What goes at the limit: noeviction, allkeys-lru, allkeys-lfu, allkeys-random, volatile-lru, "
     "volatile-lfu, volatile-random or volatile-ttl.",
     set_eviction_policy,
     [](const Settings& settings) { return std::string(settings.eviction.policy().name); }},
    eviction_number<&Eviction::samples, 1, 64>("maxmemory-samples", "5",
                                               "Keys looked at for each one evicted: 1 to 64."),
    eviction_number<&Eviction::log_factor, 0, INT32_MAX>(
        "lfu-log-factor", "10", "The higher it is, the more uses it takes to raise an LFU count."),
    eviction_number<&Eviction::decay_minutes, 0, INT32_MAX>(
        "lfu-decay-time", "1", "Idle minutes that lower an LFU count by one. 0 is never."),
};

}  // namespace

Settings::Settings() {
  for (const Setting& setting : table) setting.set(*this, setting.default_value);
}

std::span<const Setting> all_settings() { return table; }

const Setting* setting_named(std::string_view name) {
  for (const Setting& setting : table) {
    if (is_word(name, setting.name) || (!name.empty() && is_word(name, setting.other_name))) {
      return &setting;
    }
  }
  return nullptr;
}

}  // namespace mayfly::store
