# Some notifications never come, so their days never run.
#
# Remedy: --trigger '[{kind: event}, {kind: sweep, every: 6h}]'
calendar: {every: day, from: 2026-06-01, to: 2026-06-30}
sources:
  - name: orders
    draw: {lateness: 20m}
    notifications: {lost: 0.1}
triggers:
  - {kind: event}
