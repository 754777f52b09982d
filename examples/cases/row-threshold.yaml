# A quiet day never reaches the row threshold.
#
# Remedy: --trigger '{kind: readiness, until: {rows: 1000}, timeout: 2h, on_timeout: run}'
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {rows: {min: 900, max: 1400}, lateness: 20m}
triggers:
  - {kind: readiness, until: {rows: 1000}}
