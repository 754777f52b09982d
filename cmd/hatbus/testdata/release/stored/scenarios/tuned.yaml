# From hatbus tune. Run a period whenever one of its chunks is notified.
version: 1
name: recorded
seed: 20260218
calendar: {every: day, timezone: Europe/Istanbul, due: "+1d 06:00"}
sources:
  - name: orders
    arrivals: ../arrivals.csv
triggers:
  - kind: event
tasks:
  - name: read
