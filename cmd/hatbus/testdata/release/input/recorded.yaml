version: 1
name: recorded
calendar: {every: day, timezone: Europe/Istanbul, due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: arrivals.csv}
triggers:
  - {kind: readiness}
