# 2 June is corrected three days later, and run again. The later balances build on it, and Airflow leaves them as they
# are. The remedy stands for clearing the task with "Future" ticked.
#
# Remedy: --set repeat=true
like: airflow
sources:
  - {name: payments, arrivals: corrected-day.csv}
triggers:
  - {kind: schedule, cron: "0 6 * * *", covers: ended}
  - {kind: sweep, every: 1d}
calendar: {due: "+1d 06:00"}
tasks:
  - {name: balance, reads: [payments], after: [balance@-1], duration: 20m}
