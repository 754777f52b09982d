# 02:30 does not exist in Berlin on 29 March. Airflow runs at 03:30, so a report that takes 45 minutes misses 04:00.
#
# Remedy: --set 'triggers.cron=0 3 * * *'
like: airflow
calendar: {every: day, from: 2026-03-26, to: 2026-03-31, timezone: Europe/Berlin}
sources:
  - name: orders
    draw: {lateness: 30m}
triggers:
  - {kind: schedule, cron: "30 2 * * *", covers: ended}
tasks:
  - {name: report, duration: 45m, deadline: "+1d 04:00"}
