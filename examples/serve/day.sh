#!/bin/sh
# Prints the date of some days ago, in UTC: day.sh DAYS
# It counts from its first use, so that the example is not upset by midnight.
set -eu
first=$(dirname "$0")/.first-use
[ -f "$first" ] || date +%s > "$first"

seconds=$(($(cat "$first") - $1 * 86400))
# The first form is Linux's, and the second macOS's.
date -u -d "@$seconds" +%F 2> /dev/null || date -u -r "$seconds" +%F
