# A Prometheus rule file. For the Prometheus Operator, put `groups` under the
# spec of a PrometheusRule. The times suit a run at least every 5 minutes.
groups:
  - name: pangolin-sync
    rules:
      - alert: PangolinSyncStale
        expr: time() - max by (owner) (pangolin_sync_last_success_timestamp_seconds) > 30 * 60
        labels:
          severity: critical
        annotations:
          summary: No run for {{ $labels.owner }} has succeeded for {{ $value | humanizeDuration }}.
          description: Published hosts stay up, but no change reaches them, not even one that closes a host.

      - alert: PangolinSyncFailing
        expr: max by (owner) (pangolin_sync_last_run_success) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Runs for {{ $labels.owner }} are failing.
          description: Read the last run's log, or run `pangolin-sync doctor`.

      # With several owners, copy this rule for each, with {owner="NAME"}.
      - alert: PangolinSyncAbsent
        expr: absent(pangolin_sync_last_run_timestamp_seconds)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: pangolin-sync reports no metrics.
          description: It is not running, or is not scraped, and the other alerts cannot fire.

      - alert: PangolinSyncProblems
        expr: max by (owner) (pangolin_sync_problems{severity="error"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} errors stand for {{ $labels.owner }}."
          description: A host is held as it was, or deletes are withheld. `pangolin-sync plan` names each.

      - alert: PangolinSyncNotSettling
        expr: sum by (owner) (pangolin_sync_changes{status="done"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Every run for {{ $labels.owner }} changes something.
          description: Something else may be undoing its work, such as a second cluster with the same owner.
