# A daily pipeline with two sources and three tasks.
version: 1
name: orders
seed: 42 # the same seed gives the same result
calendar: {every: day, timezone: Europe/Istanbul, due: "+1d 06:00"}

sources:
  # A recorded source replays a history. Its path is relative to this file.
  - name: orders
    arrivals: arrivals.csv
  # A drawn source is made up from the seed. This one loses 5% of its notifications.
  - name: refunds
    draw: {chunks: {min: 1, max: 4}, rows: 50000, anchor: end, lateness: {median: 2h, p95: 9h}, spacing: 5m}
    notifications: {delay: 2s, duplicate: 0.01, lost: 0.05}

triggers:
  - {kind: event, quiet: 15m} # run when no file has come for 15 minutes
  - {kind: sweep, every: 6h} # catch what a lost notification would hide
overlap: merge # whatever fires during a run becomes one more run

tasks:
  - {name: ingest, reads: [orders, refunds], duration: 4m}
  - {name: clean, after: [ingest], duration: {median: 2m, p95: 9m}}
  # clean@-1 is the task clean of the day before. 2% of the attempts fail.
  - {name: balance, after: [clean, clean@-1], duration: 10m, fail: 0.02, retries: 2, retry_delay: 5m}
slots: 4 # at most four tasks run at once
