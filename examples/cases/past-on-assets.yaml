# Each day's balance builds on the day before, by depends_on_past. A run that an asset starts has no run before it,
# so 3 June does not wait for 2 June, which comes late.
#
# Remedy: --trigger '{kind: schedule, cron: "0 2 * * *", covers: ended}'
like: airflow
sources:
  - {name: payments, arrivals: late-payments.csv}
triggers:
  - {kind: updates}
tasks:
  - {name: sensor, waits_for: {until: {chunks: 1}}}
  - {name: balance, reads: [payments], after: [sensor, balance@-1], duration: 20m}
