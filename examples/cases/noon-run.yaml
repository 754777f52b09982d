# A run at noon reads the morning, and nothing reads the afternoon.
#
# Remedy: --trigger '{kind: schedule, lookback: 1}'
calendar: {every: day, from: 2026-06-01, to: 2026-06-30, due: "12:00"}
sources:
  - name: orders
    draw: {chunks: 4, anchor: start, lateness: 4h, spacing: 6h}
triggers:
  - {kind: schedule}
