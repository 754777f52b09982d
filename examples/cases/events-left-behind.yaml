# Three asset events come during a long run, under max_active_runs=1. The next run takes only the first of them.
# The other two wait for one more event, which does not come.
#
# Remedy: --set max_runs=16
# Remedy: --trigger '[{kind: updates}, {kind: sweep, every: 6h}]'
like: airflow
sources:
  - {name: orders, arrivals: events-left-behind.csv}
triggers:
  - {kind: updates}
max_runs: 1
tasks:
  - {name: load, duration: 3h30m}
