# Cases for promtool. The test puts the rules beside this file.
rule_files: [alerts.yml]
tests:
  - name: A node that stops is noticed under any job name, and another program is not
    interval: 1m
    input_series:
      - { series: 'up{job="brokers", instance="a"}', values: 1x4 0x10 }
      - { series: 'tarry_log_open{job="brokers", instance="a"}', values: 1x4 stale }
      - { series: 'up{job="tarry", instance="never-started"}', values: 0x15 }
      - { series: 'up{job="database", instance="b"}', values: 0x15 }
    alert_rule_test:
      - eval_time: 8m
        alertname: TarryDown
        exp_alerts:
          - exp_labels: { job: brokers, instance: a }
            exp_annotations: &down
              summary: Prometheus cannot read a node's metrics. The node is down, or its HTTP API refuses the scrape.
          - exp_labels: { job: tarry, instance: never-started }
            exp_annotations: *down
      - eval_time: 4m
        alertname: TarryMissing
      - eval_time: 12m
        alertname: TarryMissing
        exp_alerts:
          - exp_annotations:
              summary: No node reports any metrics, so no other alert can fire. Check the nodes and Prometheus's targets.
