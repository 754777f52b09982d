# A sensor remembers the latest modification time. A large file is stamped when its upload begins, and shows only when
# that ends. By then a small file has moved the cursor past it.
#
# Remedy: --trigger '{kind: sweep, every: 5m}'
sources:
  - {name: orders, arrivals: time-cursor.csv}
triggers:
  - {kind: sweep, every: 5m, cursor: modified}
