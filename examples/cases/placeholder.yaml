# An empty file is created first, and its notification starts a run before the content is there.
#
# Remedy: --trigger '{kind: event, quiet: 1m}'
calendar: {due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: placeholder.csv}
triggers:
  - {kind: event}
