# An export comes later than the look-back reaches.
#
# Remedy: --trigger '[{kind: schedule}, {kind: sweep, every: 1d}]'
calendar: {due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: beyond-lookback.csv}
triggers:
  - {kind: schedule, lookback: 3}
