# An object of zero bytes notifies, and then its content does.
#
# Remedy: --trigger '{kind: event, quiet: 1m}'
calendar: {due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: placeholder.csv}
triggers:
  - {kind: event}
