groups:
  - name: mayfly
    rules:
      - alert: MayflyDown
        expr: up{job="mayfly"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The server does not answer.
      - alert: MayflyRefusesWrites
        expr: mayfly_healthy == 0 and mayfly_loading == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Writes cannot be made durable.
      - alert: MayflyScriptBusy
        expr: mayfly_script_busy == 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: A script holds up the clients.
      - alert: MayflyFeedLosesEvents
        expr: delta(mayfly_feed_dropped_entries[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A feed has dropped entries at its MAXLEN.
      - alert: MayflySnapshotFailed
        expr: mayfly_last_snapshot_failed == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Snapshots fail.
      - alert: MayflyMemoryNearLimit
        expr: >-
          mayfly_memory_used_bytes / (mayfly_memory_limit_bytes > 0) > 0.65
          unless rate(mayfly_evicted_keys_total[1h]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The data nears maxmemory, and nothing is being evicted.
      - alert: MayflyExpiryLate
        expr: histogram_quantile(0.99, rate(mayfly_expiry_lag_seconds_bucket[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Keys expire over a second late.
      - alert: MayflyFeedBacklog
        expr: mayfly_feed_largest_backlog_entries > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A feed's workers are behind.
      - alert: MayflySyncSlow
        expr: histogram_quantile(0.99, rate(mayfly_sync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The disk takes over 100 ms to sync.
      - alert: MayflyClientsTurnedAway
        expr: >-
          increase(mayfly_connections_rejected_total[5m]) > 0
          or increase(mayfly_dropped_subscribers_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Clients were refused at maxclients, or dropped at their output limit.
      - alert: MayflyFailedLogins
        expr: increase(mayfly_failed_logins_total[10m]) > 20
        labels: {severity: warning}
        annotations:
          summary: Clients keep giving a wrong password.
