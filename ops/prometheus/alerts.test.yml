# promtool test rules ops/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is no outage
    interval: 1m
    input_series:
      - series: 'up{job="hubbub",instance="a"}'
        values: 1 0 1 1 0x10
    alert_rule_test:
      - { alertname: HubbubNodeDown, eval_time: 2m, exp_alerts: [] }
      - alertname: HubbubNodeDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub, instance: a }
            exp_annotations:
              summary: A node does not answer scrapes.
              runbook: docs/runbook.md#hubbubnodedown

  - name: no node is found at all
    interval: 1m
    input_series:
      - series: 'up{job="other"}'
        values: 1x10
    alert_rule_test:
      - alertname: HubbubNodeDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub }
            exp_annotations:
              summary: A node does not answer scrapes.
              runbook: docs/runbook.md#hubbubnodedown

  - name: one node loses Redis
    interval: 1m
    input_series:
      - series: 'hubbub_service_up{job="hubbub",instance="a",service="redis"}'
        values: 1 1 0x5
      - series: 'hubbub_service_up{job="hubbub",instance="b",service="redis"}'
        values: 1x7
    alert_rule_test:
      - { alertname: HubbubServiceDown, eval_time: 1m, exp_alerts: [] }
      - alertname: HubbubServiceDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub, service: redis }
            exp_annotations:
              summary: A node cannot reach the redis.
              runbook: docs/runbook.md#hubbubservicedown

  - name: a burst passes, and lasting lag alerts once for all nodes
    interval: 1m
    input_series:
      - series: 'hubbub_partition_lag_seconds{job="hubbub",instance="a",partition="3"}'
        values: 0 40 0 0 20+60x5
      - series: 'hubbub_partition_lag_seconds{job="hubbub",instance="b",partition="3"}'
        values: 0 40 0 0 20+60x5
    alert_rule_test:
      - { alertname: HubbubPartitionLag, eval_time: 3m, exp_alerts: [] }
      - alertname: HubbubPartitionLag
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub }
            exp_annotations:
              summary: Accepted events wait for over 10 s.
              runbook: docs/runbook.md#hubbubpartitionlag

  - name: only the broken projection is named
    interval: 1m
    input_series:
      - series: 'hubbub_projection_lag_seconds{job="hubbub",projection="broken"}'
        values: 0+60x6
      - series: 'hubbub_projection_lag_seconds{job="hubbub",projection="sound"}'
        values: 9x6
      - series: 'hubbub_projection_failing{job="hubbub",projection="broken"}'
        values: 0 1x5
      - series: 'hubbub_projection_failing{job="hubbub",projection="sound"}'
        values: 0x6
    alert_rule_test:
      - { alertname: HubbubProjectionLag, eval_time: 2m, exp_alerts: [] }
      - alertname: HubbubProjectionLag
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub, projection: broken }
            exp_annotations:
              summary: The projection broken is over 10 s behind.
              runbook: docs/runbook.md#hubbubprojectionlag
      - { alertname: HubbubProjectionFailing, eval_time: 2m, exp_alerts: [] }
      - alertname: HubbubProjectionFailing
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, job: hubbub, projection: broken }
            exp_annotations:
              summary: An error stops the projection broken or its rebuild.
              runbook: docs/runbook.md#hubbubprojectionfailing

  - name: dead letters alert until they are dealt with
    interval: 1m
    input_series:
      - series: 'hubbub_dead_letters{job="hubbub"}'
        values: 0 0 1 1 1 0
    alert_rule_test:
      - { alertname: HubbubDeadLetters, eval_time: 1m, exp_alerts: [] }
      - alertname: HubbubDeadLetters
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: warning, job: hubbub }
            exp_annotations:
              summary: There are dead letters.
              runbook: docs/runbook.md#hubbubdeadletters
      - { alertname: HubbubDeadLetters, eval_time: 5m, exp_alerts: [] }

  - name: a pool at 85% alerts, and one at 75% does not
    interval: 1m
    input_series:
      - series: 'hubbub_pool_busy_seconds_total{job="hubbub",pool="main"}'
        values: 0+510x15
      - series: 'hubbub_pool_busy_seconds_total{job="hubbub",pool="admin"}'
        values: 0+450x15
      - series: 'hubbub_pool_size{job="hubbub",pool="main"}'
        values: 10x15
      - series: 'hubbub_pool_size{job="hubbub",pool="admin"}'
        values: 10x15
    alert_rule_test:
      - alertname: HubbubPoolBusy
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, job: hubbub, pool: main }
            exp_annotations:
              summary: The pool main is over 80% in use.
              runbook: docs/runbook.md#hubbubpoolbusy

  - name: 1% of errors burns fast, and the alert ends soon after they do
    interval: 1m
    input_series:
      - series: 'hubbub_http_requests_total{job="hubbub",status="200"}'
        values: 0+9900x80
      - series: 'hubbub_http_requests_total{job="hubbub",status="503"}'
        values: 0+100x60 6000x20
    alert_rule_test:
      - alertname: HubbubErrorBudgetFastBurn
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: critical, job: hubbub }
            exp_annotations:
              summary: At this rate, 30 days' budget of errors is gone in about 2 days.
              runbook: docs/runbook.md#hubbuberrorbudgetfastburn
      - { alertname: HubbubErrorBudgetFastBurn, eval_time: 70m, exp_alerts: [] }

  - name: 0.4% of errors burns slowly
    interval: 1m
    input_series:
      - series: 'hubbub_http_requests_total{job="hubbub",status="200"}'
        values: 0+9960x60
      - series: 'hubbub_http_requests_total{job="hubbub",status="500"}'
        values: 0+40x60
    alert_rule_test:
      - { alertname: HubbubErrorBudgetFastBurn, eval_time: 60m, exp_alerts: [] }
      - alertname: HubbubErrorBudgetSlowBurn
        eval_time: 60m
        exp_alerts:
          - exp_labels: { severity: warning, job: hubbub }
            exp_annotations:
              summary: At this rate, 30 days' budget of errors is gone in 5 days.
              runbook: docs/runbook.md#hubbuberrorbudgetslowburn

  - name: clients' mistakes, and errors within the budget, do not alert
    interval: 1m
    input_series:
      - series: 'hubbub_http_requests_total{job="hubbub",status="200"}'
        values: 0+5000x60
      - series: 'hubbub_http_requests_total{job="hubbub",status="429"}'
        values: 0+4996x60
      - series: 'hubbub_http_requests_total{job="hubbub",status="500"}'
        values: 0+4x60
    alert_rule_test:
      - { alertname: HubbubErrorBudgetFastBurn, eval_time: 60m, exp_alerts: [] }
      - { alertname: HubbubErrorBudgetSlowBurn, eval_time: 60m, exp_alerts: [] }

  - name: a consumer is behind, and a sink fails
    interval: 1m
    input_series:
      - series: 'hubbub_consumer_lag_seconds{job="hubbub",instance="a",consumer="views"}'
        values: 90x10
      - series: 'hubbub_sink_lag_seconds{job="hubbub",instance="a",sink="quick"}'
        values: 1x10
      - series: 'hubbub_sink_failing{job="hubbub",instance="a",sink="finance"}'
        values: 1x10
    alert_rule_test:
      - alertname: HubbubStreamLag
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, job: hubbub, consumer: views }
            exp_annotations:
              summary: The consumer or sink views is behind or failing.
              runbook: docs/runbook.md#hubbubstreamlag
          - exp_labels: { severity: warning, job: hubbub, sink: finance }
            exp_annotations:
              summary: The consumer or sink finance is behind or failing.
              runbook: docs/runbook.md#hubbubstreamlag
