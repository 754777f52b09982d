# One day's export lands two days late, and the job only ever reads yesterday.
#
# Remedy: --trigger '{kind: event}'
# Remedy: --trigger '{kind: sweep, every: 6h}'
calendar: {due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: late-export.csv}
triggers:
  - {kind: schedule}
