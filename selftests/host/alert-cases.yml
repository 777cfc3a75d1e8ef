# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". Each series has a value a minute, and time() starts at 0.
rule_files:
  - ../../tools/apmu/monitor/apmu.rules.yml
evaluation_interval: 1m

tests:
  - name: a healthy machine raises nothing
    interval: 1m
    input_series:
      - { series: 'apmu_enforcement{instance="a", state="enforced"}', values: 1x30 }
      - { series: 'apmu_enforcement{instance="a", state="not enforced"}', values: 0x30 }
      - { series: 'apmu_group_overruns_total{instance="a", group="bulk"}', values: 3x30 }
      - { series: 'apmu_metrics_timestamp_seconds{instance="a"}', values: 0+60x30 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS[30m])', eval_time: 30m, exp_samples: [] }

  - name: budgets stop holding in minute 5
    interval: 1m
    input_series:
      - { series: 'apmu_enforcement{instance="a", state="not enforced"}', values: 0x4 1x10 }
    alert_rule_test:
      - { alertname: ApmuBudgetsNotEnforced, eval_time: 6m }
      - alertname: ApmuBudgetsNotEnforced
        eval_time: 7m
        exp_alerts:
          - exp_labels: { instance: a, state: not enforced, severity: critical }
            exp_annotations:
              summary: "Budgets do not hold on a; 'apmu budget show' says why."

  - name: one overrun in minute 5
    interval: 1m
    input_series:
      - { series: 'apmu_group_overruns_total{instance="a", group="bulk"}', values: 0x4 1x20 }
    alert_rule_test:
      - { alertname: ApmuBudgetOverrun, eval_time: 4m }
      - alertname: ApmuBudgetOverrun
        eval_time: 5m
        exp_alerts:
          - exp_labels: { instance: a, group: bulk, severity: warning }
            exp_annotations:
              summary: Group bulk on a has exceeded its budget.
      - { alertname: ApmuBudgetOverrun, eval_time: 16m }

  - name: the file is last written in minute 3
    interval: 1m
    input_series:
      - { series: 'apmu_enforcement{instance="a", state="enforced"}', values: 1x20 }
      - { series: 'apmu_metrics_timestamp_seconds{instance="a"}', values: 0+60x3 180x16 }
    alert_rule_test:
      - { alertname: ApmuMetricsStale, eval_time: 8m }
      - alertname: ApmuMetricsStale
        eval_time: 9m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: "'apmu metrics' has not succeeded on a for 5 minutes."

  - name: the file is gone in minute 4
    interval: 1m
    input_series:
      - { series: 'apmu_metrics_timestamp_seconds{instance="a"}', values: 0+60x3 stale }
    alert_rule_test:
      - { alertname: ApmuMetricsMissing, eval_time: 8m }
      - alertname: ApmuMetricsMissing
        eval_time: 9m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: a no longer serves the APMU's metrics.
