#!/bin/sh
# Sums a day's orders.
set -eu
awk -F, '{ sum += $2 } END { print NR " orders, worth " sum }' "warehouse/$HATBUS_PERIOD.csv"
