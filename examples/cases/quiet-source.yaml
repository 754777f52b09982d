# The source goes quiet, so its watermark never passes the last period.
#
# Remedy: --trigger '{kind: readiness, until: watermark, timeout: 2h, on_timeout: run}'
calendar: {every: hour, from: 2026-06-01T08, to: 2026-06-01T17}
sources:
  - name: orders
    draw: {chunks: 3, anchor: start, lateness: 5m, spacing: 20m}
triggers:
  - {kind: readiness, until: watermark}
