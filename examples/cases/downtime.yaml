# The scheduler is down for three nights. With catchup=False it runs the latest tick, and the two before it leave no
# trace, not even a failed run.
#
# Remedy: --set catchup=all
like: airflow
calendar: {every: day, from: 2026-06-01, to: 2026-06-10}
sources:
  - name: orders
    draw: {lateness: 1h}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
downtime:
  - {from: 2026-06-05T18:00:00Z, to: 2026-06-08T09:00:00Z}
catchup: latest
