# The DAG in orders.py.
like: airflow
calendar: {every: day, from: 2026-01-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {lateness: {median: 2h, p95: 5h}}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
max_runs: 1 # max_active_runs
catchup: latest # catchup=False, which is Airflow's default
tasks:
  - name: sensor
    waits_for: {until: marker, poll: 5m, timeout: 2h, on_timeout: skip}
  - name: load
    reads: [orders]
    after: [sensor]
    duration: {samples: [18m, 21m, 22m, 25m, 47m]}
    fail: 0.02
    retries: 2
    retry_delay: 5m
  - name: report
    after: [load]
    duration: 30m
    deadline: "+1d 07:00"
