# 02:15 happens twice in Berlin on 25 October. Airflow runs both only if the cron takes every hour. This one takes
# the hours of the night, so one of them is never loaded.
#
# Remedy: --set 'triggers.cron=15 * * * *'
# Remedy: --set triggers.covers=interval
like: airflow
calendar: {every: hour, from: 2026-10-25T00, to: 2026-10-25T05, timezone: Europe/Berlin}
sources:
  - name: clicks
    draw: {lateness: 10m}
triggers:
  - {kind: schedule, cron: "15 1-6 * * *", covers: ended}
