# A daily pipeline with one recorded and one drawn source.
version: 1
name: orders
seed: 42
calendar: {every: day, timezone: Europe/Istanbul, due: "+1d 06:00"}
sources:
  - name: orders
    arrivals: arrivals.csv
  - name: refunds
    draw: {chunks: {min: 1, max: 4}, rows: 50000, anchor: end, lateness: {median: 2h, p95: 9h}, spacing: 5m}
    notifications: {delay: 2s, duplicate: 0.01, lost: 0.05}
triggers:
  - {kind: event, quiet: 15m}
  - {kind: sweep, every: 6h}
overlap: merge
tasks:
  - {name: ingest, reads: [orders, refunds], duration: 4m}
  - {name: clean, after: [ingest], duration: {median: 2m, p95: 9m}}
  - {name: balance, after: [clean, clean@-1], duration: 10m, fail: 0.02, retries: 2, retry_delay: 5m}
slots: 4
