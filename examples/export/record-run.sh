#!/bin/sh
# Runs a command, and adds a line for it to a table that "hatbus audit --runs" reads.
#
#   record-run.sh TABLE PERIOD COMMAND [ARGUMENT...]
#
# The command finds the period in the variable PERIOD. Its output and its exit status are passed on, and it runs even if
# the table cannot be written.
set -u

if [ $# -lt 3 ] || [ -z "$2" ]; then
	echo "usage: record-run.sh TABLE PERIOD COMMAND [ARGUMENT...]" >&2
	exit 2
fi
table=$1
period=$2
shift 2

now() {
	date -u +%Y-%m-%dT%H:%M:%SZ
}

if [ ! -s "$table" ]; then
	echo period,started_at,finished_at,state >>"$table"
fi

started_at=$(now)
PERIOD=$period "$@"
status=$?

state=success
if [ $status -ne 0 ]; then
	state=failed
fi

# The line is appended in one write, so runs that overlap do not mix theirs.
echo "$period,$started_at,$(now),$state" >>"$table"
exit $status
