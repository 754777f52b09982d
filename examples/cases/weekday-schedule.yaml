# The DAG runs from Monday to Friday and loads yesterday, so nothing loads Friday or Saturday.
# With a CronDataIntervalTimetable, Monday's run covers all the days since Friday's.
#
# Remedy: --set triggers.covers=interval
like: airflow
calendar: {every: day, from: 2026-06-01, to: 2026-06-14, due: "+1d 06:00"}
sources:
  - name: orders
    draw: {anchor: end, lateness: 4h}
triggers:
  - {kind: schedule, cron: "0 6 * * 1-5", covers: ended}
