# One upload sends three notifications, and each of the three runs appends the same rows.
#
# Remedy: --set write=merge
calendar: {every: day, from: 2026-06-01, to: 2026-06-10}
sources:
  - name: meters
    meters: {subscribers: 20}
    notifications: {delay: 2s, duplicate: 1, copies: 2}
triggers:
  - {kind: event}
tasks:
  - {name: take, reads: [meters]}
  - {name: clean, after: [take], does: clean}
  - {name: consumption, after: [clean, clean@-1], does: consumption}
  - {name: summary, after: [consumption], does: summary}
write: append
