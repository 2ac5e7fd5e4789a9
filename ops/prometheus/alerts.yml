# Every node reports the lag and counts of the whole installation, hence the max. Give each installation its own job.
groups:
  # The share of requests that got a 5xx. The objective of 99.95% allows 0.0005.
  - name: hubbub-availability
    rules:
      - record: job:hubbub_http_errors:ratio_rate5m
        expr: >-
          sum by (job) (rate(hubbub_http_requests_total{status=~"5.."}[5m]))
          / sum by (job) (rate(hubbub_http_requests_total[5m]))
      - record: job:hubbub_http_errors:ratio_rate30m
        expr: >-
          sum by (job) (rate(hubbub_http_requests_total{status=~"5.."}[30m]))
          / sum by (job) (rate(hubbub_http_requests_total[30m]))
      - record: job:hubbub_http_errors:ratio_rate1h
        expr: >-
          sum by (job) (rate(hubbub_http_requests_total{status=~"5.."}[1h]))
          / sum by (job) (rate(hubbub_http_requests_total[1h]))
      - record: job:hubbub_http_errors:ratio_rate6h
        expr: >-
          sum by (job) (rate(hubbub_http_requests_total{status=~"5.."}[6h]))
          / sum by (job) (rate(hubbub_http_requests_total[6h]))

  - name: hubbub
    rules:
      - alert: HubbubNodeDown
        expr: up{job="hubbub"} == 0 or absent(up{job="hubbub"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A node does not answer scrapes.
          runbook: docs/runbook.md#hubbubnodedown

      - alert: HubbubServiceDown
        expr: min by (job, service) (hubbub_service_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A node cannot reach the {{ $labels.service }}.
          runbook: docs/runbook.md#hubbubservicedown

      - alert: HubbubPartitionLag
        expr: max by (job) (hubbub_partition_lag_seconds) > 10
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Accepted events wait for over 10 s.
          runbook: docs/runbook.md#hubbubpartitionlag

      - alert: HubbubProjectionLag
        expr: max by (job, projection) (hubbub_projection_lag_seconds) > 10
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The projection {{ $labels.projection }} is over 10 s behind.
          runbook: docs/runbook.md#hubbubprojectionlag

      - alert: HubbubProjectionFailing
        expr: max by (job, projection) (hubbub_projection_failing) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: An error stops the projection {{ $labels.projection }} or its rebuild.
          runbook: docs/runbook.md#hubbubprojectionfailing

      - alert: HubbubStreamLag
        expr: >-
          max by (job, consumer, sink) (hubbub_consumer_lag_seconds or hubbub_sink_lag_seconds) > 60
          or max by (job, consumer, sink) (hubbub_consumer_failing or hubbub_sink_failing) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The consumer or sink {{ $labels.consumer }}{{ $labels.sink }} is behind or failing.
          runbook: docs/runbook.md#hubbubstreamlag

      - alert: HubbubDeadLetters
        expr: max by (job) (hubbub_dead_letters) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: There are dead letters.
          runbook: docs/runbook.md#hubbubdeadletters

      - alert: HubbubPoolBusy
        expr: rate(hubbub_pool_busy_seconds_total[5m]) / hubbub_pool_size > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The pool {{ $labels.pool }} is over 80% in use.
          runbook: docs/runbook.md#hubbubpoolbusy

      - alert: HubbubErrorBudgetFastBurn
        expr: >-
          job:hubbub_http_errors:ratio_rate1h > 14.4 * 0.0005
          and job:hubbub_http_errors:ratio_rate5m > 14.4 * 0.0005
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: At this rate, 30 days' budget of errors is gone in about 2 days.
          runbook: docs/runbook.md#hubbuberrorbudgetfastburn

      - alert: HubbubErrorBudgetSlowBurn
        expr: >-
          job:hubbub_http_errors:ratio_rate6h > 6 * 0.0005
          and job:hubbub_http_errors:ratio_rate30m > 6 * 0.0005
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: At this rate, 30 days' budget of errors is gone in 5 days.
          runbook: docs/runbook.md#hubbuberrorbudgetslowburn
