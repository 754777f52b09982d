# A day waits for 24 hourly chunks, and the day on which the clocks go forward has 23.
#
# Remedy: --trigger '{kind: readiness, until: manifest}'
calendar: {timezone: Europe/Berlin}
sources:
  - {name: orders, arrivals: short-day.csv}
triggers:
  - {kind: readiness, until: {chunks: 24}}
