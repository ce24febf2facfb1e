# For: promtool test rules alerts.test.yml
rule_files:
  - alerts.yml

evaluation_interval: 5m

tests:
  - interval: 5m
    input_series:
      - {series: 'up{job="batchyard"}', values: "1 0 0 1x400"}
      - {series: 'batchyard_job_last_status{job_name="payroll",status="FAILED"}', values: "0 0 0 1 0x400"}
      - {series: 'batchyard_job_last_success_timestamp_seconds{job_name="payroll"}', values: "600x400"}
      - {series: batchyard_slots, values: "0x9 4x400"}
      - {series: batchyard_tasks_running, values: "0x9 4x50 0x400"}
      - {series: batchyard_tasks_queued, values: "0x3 7x56 0x400"}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - {expr: *firing, eval_time: 10m, exp_samples: [{labels: '{alertname="BatchyardDown"}', value: 1}]}
      - {expr: *firing, eval_time: 15m, exp_samples: [{labels: '{alertname="BatchyardJobFailed"}', value: 1}]}
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="BatchyardWorkNotTaken"}', value: 1}]}
      - {expr: *firing, eval_time: 3h, exp_samples: [{labels: '{alertname="BatchyardSaturated"}', value: 1}]}
      - {expr: *firing, eval_time: 26h, exp_samples: []}
      - {expr: *firing, eval_time: 27h, exp_samples: [{labels: '{alertname="BatchyardJobOverdue"}', value: 1}]}
