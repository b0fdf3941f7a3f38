#include "apps/server/config/foreign.h"

namespace mayfly::config {
namespace {

constexpr Foreign table[] = {
    // How values are laid out in memory, and when that is freed or tidied.
    {"hash-max-listpack-entries hash-max-listpack-value hash-max-ziplist-entries "
     "hash-max-ziplist-value list-compress-depth list-max-listpack-size list-max-ziplist-size "
     "list-max-ziplist-entries list-max-ziplist-value set-max-intset-entries "
     "set-max-listpack-entries set-max-listpack-value zset-max-listpack-entries "
     "zset-max-listpack-value zset-max-ziplist-entries zset-max-ziplist-value "
     "stream-node-max-bytes stream-node-max-entries lazyfree-lazy-eviction lazyfree-lazy-expire "
     "lazyfree-lazy-server-del lazyfree-lazy-user-del lazyfree-lazy-user-flush activedefrag "
     "active-defrag-cycle-max active-defrag-cycle-min active-defrag-cycle-us "
     "active-defrag-ignore-bytes active-defrag-max-scan-fields active-defrag-threshold-lower "
     "active-defrag-threshold-upper activerehashing active-expire-effort "
     "maxmemory-eviction-tenacity jemalloc-bg-thread disable-thp"},
    // Threads, the event loop and the process.
    {"hz dynamic-hz io-threads io-threads-do-reads events-per-io-thread "
     "min-io-threads-avoid-copy-reply prefetch-batch-max-size lookahead tcp-backlog mptcp "
     "max-new-connections-per-cycle max-new-tls-connections-per-cycle tls-session-caching "
     "tls-session-cache-size tls-session-cache-timeout tls-dh-params-file "
     "tls-prefer-server-ciphers server-cpulist server_cpulist bio-cpulist bio_cpulist "
     "aof-rewrite-cpulist aof_rewrite_cpulist bgsave-cpulist bgsave_cpulist oom-score-adj-values "
     "set-proc-title proc-title-template"},
    // The formats of their files. Mayfly's always have checksums, and its syncs never pause.
    {"rdbcompression rdbchecksum rdb-save-incremental-fsync rdb-version-check "
     "aof-use-rdb-preamble aof-rewrite-incremental-fsync aof-load-corrupt-tail-max-size "
     "no-appendfsync-on-rewrite sanitize-dump-payload"},
    // What they report about themselves.
    {"always-show-logo crash-log-enabled crash-memcheck-enabled ignore-warnings "
     "hide-user-data-from-log syslog-ident syslog-facility latency-tracking "
     "latency-tracking-info-percentiles key-memory-histograms slowlog-entry-max-argc "
     "slowlog-entry-max-string-len commandlog-request-larger-than "
     "commandlog-large-request-max-len commandlog-reply-larger-than "
     "commandlog-large-reply-max-len availability-zone extended-redis-compatibility"},
    // These tune commands that Mayfly does not have.
    {"acllog-max-len acl-pubsub-default hll-sparse-max-bytes tracking-table-max-keys "
     "stream-idmp-duration stream-idmp-maxsize array-slice-size array-sparse-kmax "
     "array-sparse-kmin vset-force-single-threaded-execution"},
    // These do nothing without a primary or a replica.
    {"masterauth masteruser primaryauth primaryuser min-replicas-max-lag min-slaves-max-lag "
     "repl-backlog-size repl-backlog-ttl repl-disable-tcp-nodelay repl-diskless-load "
     "repl-diskless-sync repl-diskless-sync-delay repl-diskless-sync-max-replicas repl-mptcp "
     "repl-ping-replica-period repl-ping-slave-period repl-timeout replica-announce-ip "
     "replica-announce-port replica-announced replica-full-sync-buffer-limit "
     "replica-ignore-disk-write-errors replica-ignore-maxmemory replica-lazy-flush "
     "replica-priority replica-read-only replica-serve-stale-data slave-announce-ip "
     "slave-announce-port slave-ignore-maxmemory slave-lazy-flush slave-priority slave-read-only "
     "slave-serve-stale-data dual-channel-replication-enabled propagation-error-behavior "
     "rdb-del-sync-files shutdown-timeout bind-source-addr lua-replicate-commands tls-replication "
     "tls-client-cert-file tls-client-key-file tls-client-key-file-pass"},
    // These do nothing without cluster-enabled, or without rdma-port.
    {"cluster-allow-pubsubshard-when-down cluster-allow-reads-when-down "
     "cluster-allow-replica-migration cluster-announce-bus-port cluster-announce-client-ipv4 "
     "cluster-announce-client-ipv6 cluster-announce-client-port cluster-announce-client-tls-port "
     "cluster-announce-hostname cluster-announce-human-nodename cluster-announce-ip "
     "cluster-announce-port cluster-announce-tls-port cluster-blacklist-ttl "
     "cluster-compatibility-sample-ratio cluster-config-file cluster-config-save-behavior "
     "cluster-databases cluster-link-sendbuf-limit cluster-manual-failover-timeout "
     "cluster-migration-barrier cluster-node-timeout cluster-port cluster-preferred-endpoint-type "
     "cluster-replica-no-failover cluster-replica-validity-factor cluster-require-full-coverage "
     "cluster-slave-no-failover cluster-slave-validity-factor "
     "cluster-slot-migration-handoff-max-lag-bytes cluster-slot-migration-log-max-len "
     "cluster-slot-migration-write-pause-timeout cluster-slot-migration-max-archived-tasks "
     "cluster-slot-stats-enabled slot-migration-max-failover-repl-bytes tls-cluster rdma-bind "
     "rdma-completion-vector rdma-rx-size"},

    {"replicaof slaveof", "Mayfly has no replication", "no one||"},
    {"min-replicas-to-write min-slaves-to-write", "Mayfly has no replication", "0|"},
    {"import-mode", "Mayfly cannot hold expiry and eviction back", "no|"},
    {"cluster-enabled", "Mayfly has no cluster mode", "no|"},
    {"user", "Mayfly has only the default user, whose password is requirepass"},
    {"aclfile", "Mayfly has only the default user, whose password is requirepass", "|"},
    {"tls-auth-clients-user", "Mayfly has only the default user", "off|"},
    {"rename-command", "Mayfly cannot rename or disable a command"},
    {"loadmodule", "Mayfly loads no modules"},
    {"enable-debug-command enable-module-command enable-protected-configs lua-enable-insecure-api "
     "lua-enable-deprecated-api",
     "Mayfly has nothing of the kind to enable", "no|"},
    {"sentinel", "Mayfly is no sentinel"},
    {"gopher-enabled rdma-port", "Mayfly does not speak that protocol", "no|0|"},
    {"tls-protocols", "Mayfly speaks TLS 1.2 and 1.3", "|tlsv1.2 tlsv1.3|tlsv1.3 tlsv1.2|"},
    {"tls-ciphers tls-ciphersuites", "Mayfly takes its ciphers from OpenSSL's configuration", "|"},
    {"tls-ca-cert-dir", "join the certificates in one tls-ca-cert-file", "|"},
    {"tls-key-file-pass", "tls-key-file must not be encrypted", "|"},
    {"tls-auto-reload-interval", "Mayfly reads its certificates at start", "0|"},
    {"unixsocketgroup", "give the socket's folder that group and the setgid bit", "|"},
    {"socket-mark-id", "Mayfly marks no packets", "0|"},
    {"maxmemory-clients",
     "limit each client with client-query-buffer-limit and client-output-buffer-limit", "0|"},
    {"oom-score-adj", "use systemd's OOMScoreAdjust, or choom", "no|"},
    {"syslog-enabled", "Mayfly logs to standard output or to logfile", "no|"},
    {"log-format log-timestamp-format", "Mayfly's log has one format", "legacy|"},
    {"locale-collate", "Mayfly compares text byte by byte", "|c|posix|"},
    {"hash-seed", "Mayfly's order of SCAN cannot be fixed", "|"},
    {"aof-load-truncated", "Mayfly always cuts a torn tail off its log", "yes|"},
    {"aof-timestamp-enabled", "Mayfly's log cannot be cut back to a time", "no|"},
    {"shutdown-on-sigint shutdown-on-sigterm", "a signal always does what SHUTDOWN does",
     "default|"},
};

}  // namespace

std::span<const Foreign> foreign_directives() { return table; }

}  // namespace mayfly::config
