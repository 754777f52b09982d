# Nothing comes for 2 June. Its sensor waits for Airflow's default of 7 days, and under max_active_runs=1 so does
# every later day.
#
# Remedy: --set tasks.sensor.waits_for.timeout=12h
# Remedy: --set max_runs=16
like: airflow
sources:
  - {name: orders, arrivals: sensor-blocks-runs.csv}
triggers:
  - {kind: schedule, cron: "0 2 * * *", covers: ended}
max_runs: 1
catchup: all
tasks:
  - {name: sensor, waits_for: {until: {chunks: 1}}}
  - {name: load, reads: [orders], after: [sensor], duration: 20m, deadline: "+1d 07:00"}
