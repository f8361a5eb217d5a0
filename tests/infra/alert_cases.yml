# Cases for `promtool test rules`: a healthy worker fires nothing, and each fault fires its alert.
rule_files: [../../infra/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy worker that drains a backlog, with one monitor never used
    input_series:
      - { series: 'up{job="driftward"}', values: 1x60 }
      - { series: driftward_ready, values: 1x60 }
      - { series: driftward_lag_messages, values: 900000-10000x60 }
      - { series: driftward_outbox_age_seconds, values: 0x60 }
      - { series: driftward_webhook_undelivered, values: 0x58 1 1 }
      - { series: 'driftward_events_total{monitor="wearable"}', values: 0+10000x60 }
      - { series: 'driftward_events_total{monitor="scan"}', values: 0x60 }
      - { series: driftward_rejects_total, values: 0+1x60 }
      - { series: driftward_commit_seconds_sum, values: 0+3x60 }
      - { series: driftward_commit_seconds_count, values: 0+60x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: [] }

  - name: a large fleet, whose messages always wait for most of a minute
    input_series:
      - { series: 'up{job="driftward"}', values: 1x60 }
      - { series: driftward_lag_messages, values: 750000x60 }
      - { series: driftward_events_total, values: 0+1000000x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: [] }

  - name: everything wrong at once
    input_series:
      - { series: 'up{job="driftward"}', values: 0x60 }
      - { series: driftward_ready, values: 0x60 }
      - { series: driftward_lag_messages, values: 50000x60 }
      - { series: driftward_outbox_age_seconds, values: 0+60x60 }
      - { series: driftward_webhook_undelivered, values: 3x60 }
      - { series: 'driftward_events_total{monitor="wearable"}', values: 500x60 }
      - { series: driftward_rejects_total, values: 0+100x60 }
      - { series: driftward_commit_seconds_sum, values: 0+50x60 }
      - { series: driftward_commit_seconds_count, values: 0+10x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - { labels: '{alertname="DriftwardAbsent"}', value: 1 }
          - { labels: '{alertname="DriftwardNotReady"}', value: 1 }
          - { labels: '{alertname="DriftwardFallingBehind"}', value: 1 }
          - { labels: '{alertname="DriftwardAlarmsUnsent"}', value: 1 }
          - { labels: '{alertname="DriftwardWebhookFailing"}', value: 1 }
          - { labels: '{alertname="DriftwardNoEvents"}', value: 1 }
          - { labels: '{alertname="DriftwardRejecting"}', value: 1 }
          - { labels: '{alertname="DriftwardSlowCommits"}', value: 1 }
