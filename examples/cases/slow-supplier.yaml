# The supplier has slowed down, and the sensor times out on most days.
#
# Remedy: --trigger '{kind: readiness, poll: 5m, timeout: 18h}'
# Remedy: --trigger '{kind: readiness, poll: 5m, timeout: 6h, refire: true}'
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {lateness: {median: 6h30m, p95: 10h}}
triggers:
  - {kind: readiness, poll: 5m, timeout: 6h}
