# SPDX-License-Identifier: GPL-2.0-only
# Prometheus' alerting rules for "apmu metrics". They expect the file to be written every minute.
groups:
  - name: apmu
    rules:
      - alert: ApmuBudgetsNotEnforced
        expr: apmu_enforcement{state="not enforced"} == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "Budgets do not hold on {{ $labels.instance }}; 'apmu budget show' says why."

      # This also catches an overrun that began and ended between two scrapes.
      - alert: ApmuBudgetOverrun
        expr: increase(apmu_group_overruns_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "Group {{ $labels.group }} on {{ $labels.instance }} has exceeded its budget."

      # node_exporter serves the last file for ever, also when the driver has gone.
      - alert: ApmuMetricsStale
        expr: time() - apmu_metrics_timestamp_seconds > 300
        labels:
          severity: critical
        annotations:
          summary: "'apmu metrics' has not succeeded on {{ $labels.instance }} for 5 minutes."

      - alert: ApmuMetricsMissing
        expr: >-
          max_over_time(apmu_metrics_timestamp_seconds[1d]) unless apmu_metrics_timestamp_seconds
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} no longer serves the APMU's metrics."
