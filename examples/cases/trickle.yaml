# Files trickle in with no sign of the last one, and each starts a run on part of the day.
#
# Remedy: --trigger '{kind: event, quiet: 30m}'
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {chunks: {min: 5, max: 12}, spacing: {median: 2m, p95: 6m}}
triggers:
  - {kind: event}
