# Events that come while the period is running are dropped.
#
# Remedy: --set overlap=merge
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {chunks: 3, spacing: 5m}
triggers:
  - {kind: event}
overlap: drop
tasks:
  - {name: load, duration: 20m}
