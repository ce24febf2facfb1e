groups:
  - name: batchyard
    rules:
      # /metrics answers 503 while no coordinator does, so this covers the coordinator and Redis too.
      - alert: BatchyardDown
        expr: up{job="batchyard"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: batchctl web, the coordinator or Redis does not answer.

      - alert: BatchyardJobFailed
        expr: batchyard_job_last_status{status="FAILED"} == 1
        labels:
          severity: warning
        annotations:
          summary: The latest execution of {{ $labels.job_name }} failed.

      # Name your nightly jobs here. This also catches one that was never launched.
      - alert: BatchyardJobOverdue
        expr: time() - batchyard_job_last_success_timestamp_seconds{job_name=~"payroll"} > 26 * 3600
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job_name }} has not completed for 26 hours."

      - alert: BatchyardWorkNotTaken
        expr: batchyard_tasks_queued > 0 and batchyard_tasks_running == 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Tasks are queued and none is running. No worker has joined, or none has the labels.

      - alert: BatchyardSaturated
        expr: batchyard_tasks_queued > 0 and batchyard_tasks_running >= batchyard_slots > 0
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: Every slot has been busy for two hours, with more work queued.
