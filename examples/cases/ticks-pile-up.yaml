# A run takes 20 minutes, a tick comes every 15, and only one run may be active. Each waits longer than the last.
#
# Remedy: --set max_runs=2
calendar: {every: 15m, from: 2026-06-01T00:00, to: 2026-06-01T23:45}
sources:
  - name: clicks
    draw: {anchor: start, lateness: 10m}
triggers:
  - {kind: schedule}
max_runs: 1
tasks:
  - {name: load, duration: 20m, deadline: "+1h"}
