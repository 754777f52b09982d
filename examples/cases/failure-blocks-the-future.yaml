# One load in a hundred fails, and the balance after it has depends_on_past. Until someone clears that load, no later
# day finishes.
#
# Remedy: --set tasks.load.repair=8h
# Remedy: --set tasks.load.retries=2
like: airflow
calendar: {every: day, from: 2026-01-01, to: 2026-12-31}
sources:
  - name: payments
    draw: {lateness: 1h}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
max_runs: 16
tasks:
  - {name: load, duration: 10m, fail: 0.01}
  - {name: balance, after: [load, balance@-1], duration: 20m}
