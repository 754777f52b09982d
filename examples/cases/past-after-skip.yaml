# A sensor with soft_fail gives up on 2 June, and its run is skipped. depends_on_past takes a skip for a success,
# so the later balances go on without that day, and no run fails.
#
# Remedy: --set tasks.sensor.waits_for.timeout=3d
like: airflow
sources:
  - {name: payments, arrivals: late-payments.csv}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
tasks:
  - {name: sensor, waits_for: {until: {chunks: 1}, timeout: 6h, on_timeout: skip}}
  - {name: balance, reads: [payments], after: [sensor, balance@-1], duration: 20m}
