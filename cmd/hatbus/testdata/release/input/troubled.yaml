# Much goes wrong here, so that the optional fields and the rarer events show.
version: 1
name: troubled
seed: 42
calendar: {every: day, from: 2026-03-01, to: 2026-03-10, timezone: Europe/Berlin, due: "+1d 02:30"}
sources:
  - name: orders
    draw: {chunks: {min: 1, max: 3}, rows: 500, bytes: 9000, lateness: {median: 20m, p95: 3h}, spacing: 5m, absent: 0.3}
    notifications: {delay: 2s, duplicate: 0.3, lost: 0.2}
    heartbeat: 12h
  - name: refunds
    draw: {chunks: 1, rows: 5, anchor: end, lateness: 1h, absent: 0.3}
triggers:
  - {kind: readiness, until: marker}
  - {kind: event, quiet: 15m, sources: [orders]}
  - {kind: sweep, every: 6h, window: 1d}
overlap: merge
tasks:
  - {name: ingest, reads: [orders, refunds], duration: 4m, crash: 0.2}
  - {name: sink, after: [ingest], duration: {median: 2m, p95: 9m}, fail: 0.5, retries: 1, retry_delay: 5m}
  - {name: gün sonu, after: [sink, sink@-1], duration: 10m}
slots: 4
ingest: {method: period}
write: merge
