# The DAG loads yesterday at 02:30, and the export lands at 04:00. Every run succeeds, and finds nothing.
#
# Remedy: --trigger '{kind: schedule, cron: "0 6 * * *", covers: ended}'
# Remedy: --trigger '{kind: schedule, cron: "30 2 * * *", covers: ended, lag: 1}'
like: airflow
calendar: {every: day, from: 2026-06-01, to: 2026-06-07, due: "+1d 06:00"}
sources:
  - name: orders
    draw: {anchor: end, lateness: 4h}
triggers:
  - {kind: schedule, cron: "30 2 * * *", covers: ended}
