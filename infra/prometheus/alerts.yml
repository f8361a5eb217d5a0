# Alerts about Driftward itself. docs/operations.md says what to do for each.
groups:
  - name: driftward
    rules:
      - alert: DriftwardAbsent
        expr: absent(up{job="driftward"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is running, so no alarm can be raised.

      - alert: DriftwardNotReady
        expr: driftward_ready == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has stalled, or cannot reach Kafka or the database."

      - alert: DriftwardFallingBehind
        expr: >-
          sum(driftward_lag_messages) > 1000 + 120 * sum(rate(driftward_events_total[10m]))
          and sum(delta(driftward_lag_messages[10m])) >= 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over two minutes of traffic waits, and the backlog is not shrinking.

      - alert: DriftwardAlarmsUnsent
        expr: max(driftward_outbox_age_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Alarms are stored but are not reaching the alarm topic.

      - alert: DriftwardWebhookFailing
        expr: max by (webhook) (driftward_webhook_undelivered) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "Alarms are not reaching webhook {{ $labels.webhook }}."

      - alert: DriftwardNoEvents
        expr: >-
          sum by (monitor) (increase(driftward_events_total[1d])) == 0
          and sum by (monitor) (max_over_time(driftward_events_total[7d])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Monitor {{ $labels.monitor }} has had no event for a day."

      - alert: DriftwardRejecting
        expr: >-
          sum(rate(driftward_rejects_total[15m]))
          > 0.01 * (sum(rate(driftward_events_total[15m])) or vector(0))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: More than one event in a hundred is rejected.

      - alert: DriftwardSlowCommits
        expr: rate(driftward_commit_seconds_sum[10m]) / rate(driftward_commit_seconds_count[10m]) > 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Commits on {{ $labels.instance }} take more than two seconds."
