# Prometheus rules. They expect scrape jobs whose names start with "tagloom". Every coordinator reports the same
# values of a task, hence max.
groups:
  - name: tagloom
    rules:
      - alert: TagloomDown
        expr: up{job=~"tagloom.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token"

      - alert: TagloomUnwatched
        expr: absent(tagloom_kafka_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No coordinator is scraped, so no task's alert can fire

      - alert: TagloomKafkaUnreachable
        expr: tagloom_kafka_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot read Kafka; run tagloom doctor"

      - alert: TagloomTaskStopped
        expr: max by (task) (tagloom_task_state{state="stopped"}) == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.task }} has stopped; fix the cause that tagloom status gives, then resume it"

      - alert: TagloomTaskHasNoWorker
        expr: max by (task) (tagloom_task_state{state="waiting"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No worker of the collection of {{ $labels.task }} is alive"

      - alert: TagloomTaskRetrying
        expr: max by (task) (avg_over_time(tagloom_task_state{state="retrying"}[10m])) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.task }} keeps retrying; tagloom status says what is down"

      - alert: TagloomTaskFallingBehind
        expr: >-
          max by (task) (tagloom_task_lag_messages) > 100000
          and max by (task) (deriv(tagloom_task_lag_messages[10m])) > 0
          unless on (task) tagloom_task_state{state="paused"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "The lag of {{ $labels.task }} keeps growing; add workers, or look at its output"

      - alert: TagloomOutputStalled
        expr: max by (task) (tagloom_worker_task_trouble{kind="held_back"}) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.task }} has stopped reading, because its output does not keep up"

      # Not increase(), which would miss a reason's first rejects: its series starts with them.
      - alert: TagloomRejects
        expr: >-
          max by (task, reason) (tagloom_task_rejects_total) >
          (max by (task, reason) (tagloom_task_rejects_total offset 15m)
          or max by (task, reason) (tagloom_task_rejects_total) * 0)
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.task }} has new {{ $labels.reason }} rejects; see tagloom rejects"

      - alert: TagloomReplayNeeded
        expr: max by (task) (tagloom_task_needs_replay) == 1
        labels: { severity: warning }
        annotations:
          summary: "Late readings changed rows of {{ $labels.task }}; replay the window that tagloom status names"
