#!/bin/sh
# Replaces a day in the warehouse with the rows of all its files. So it does no harm to run it twice.
set -eu
mkdir -p warehouse
draft=warehouse/.$HATBUS_PERIOD.csv
: > "$draft"

# HATBUS_OBJECTS has a line of JSON for each file. This is enough for plain names; "jq -r .path" reads any.
sed 's/.*"path":"\([^"]*\)".*/\1/' "$HATBUS_OBJECTS" | while IFS= read -r file; do
  echo "reading ${file##*/}"
  if grep -Ev '^[0-9]+,[0-9]+$' "$file"; then
    echo "that row is not an order and an amount" >&2
    exit 1
  fi
  cat "$file" >> "$draft"
done

mv "$draft" "warehouse/$HATBUS_PERIOD.csv"
