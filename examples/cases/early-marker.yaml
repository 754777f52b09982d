# _SUCCESS is copied before the last file, so the only run sees part of the day.
#
# Remedy: --trigger '{kind: readiness, until: manifest}'
# Remedy: --trigger '{kind: readiness, until: marker, refire: true}'
calendar: {due: "+1d 06:00"}
sources:
  - {name: orders, arrivals: early-marker.csv}
triggers:
  - {kind: readiness, until: marker}
