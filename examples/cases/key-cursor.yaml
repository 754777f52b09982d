# A sensor remembers the last key that it has seen. A late file sorts before that key, and is never noticed.
#
# Remedy: --trigger '{kind: sweep, every: 5m}'
# Remedy: --set triggers.cursor=modified
sources:
  - {name: orders, arrivals: key-cursor.csv}
triggers:
  - {kind: sweep, every: 5m, cursor: key}
