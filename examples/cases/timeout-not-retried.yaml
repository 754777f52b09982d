# The sensor looks every 20 minutes, and notices its time-out of 25 only at the look after 40. That saves 2 June,
# whose marker takes 30 minutes. That of 3 June takes 50, and the retries do not help: a time-out is not retried.
#
# Remedy: --set tasks.sensor.waits_for.timeout=2h
like: airflow
sources:
  - {name: orders, arrivals: timeout-not-retried.csv}
triggers:
  - {kind: schedule, cron: "0 3 * * *", covers: ended}
tasks:
  - {name: sensor, waits_for: {until: marker, poll: 20m, timeout: 25m}, retries: 3, retry_delay: 5m}
  - {name: load, reads: [orders], after: [sensor], duration: 20m}
