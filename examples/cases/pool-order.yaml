# The pool has one slot, and no task has a priority. Airflow starts the task with most tasks after it, so the short
# report waits for the long export, and misses its deadline.
#
# Remedy: --set tasks.report.priority=10
# Remedy: --set pools.warehouse=2
like: airflow
calendar: {every: day, from: 2026-06-01, to: 2026-06-07, due: "+1d 06:00"}
sources:
  - name: orders
    draw: {anchor: end, lateness: 4h}
triggers:
  - {kind: schedule, cron: "0 6 * * *", covers: ended}
pools: {warehouse: 1}
tasks:
  - {name: load, duration: 10m}
  - {name: report, after: [load], pool: warehouse, duration: 15m, deadline: "+1d 07:00"}
  - {name: export, after: [load], pool: warehouse, duration: 2h}
  - {name: archive, after: [export], duration: 5m}
