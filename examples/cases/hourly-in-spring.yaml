# 02:15 does not exist in Berlin on 29 March. A scheduler that makes up for it at 03:00 runs one hour twice, the first
# time before its data has come. Airflow makes no extra run.
#
# Remedy: --set like=airflow
calendar: {every: hour, from: 2026-03-29T00, to: 2026-03-29T05, timezone: Europe/Berlin}
sources:
  - name: clicks
    draw: {lateness: 10m}
triggers:
  - {kind: schedule, cron: "15 * * * *", covers: ended}
