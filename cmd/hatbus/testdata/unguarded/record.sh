#!/bin/sh
# Writes the two ledgers of this folder, which are full of steps that the guards refuse.
# Usage: record.sh HATBUS, with the binary of release 23dd025, which has no guards.
set -eu
hatbus=$1
folder=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

for table in language orders stock; do
	sqlite3 old.db "CREATE TABLE $table (id INTEGER PRIMARY KEY, amount INTEGER); INSERT INTO $table VALUES (1, 5)"
done
cp old.db new.db
printf 'table,last_read\nOrders,\n' >reads.csv

step() { "$hatbus" "$@" --actor ayse --ledger "$ledger" >/dev/null 2>&1; }
compare() { step reconcile sqlite:old.db sqlite:new.db --table "$1" --as "$2" --period "$3"; }

ledger=early.db
step cutover add shop orders
for month in 9000-01 9000-02; do
	step cutover open $month
	compare orders orders $month
	step cutover close $month
done

ledger=careless.db
step cutover add shop Sales.Orders
step cutover add films language
step cutover add money payment
step cutover add depot stock
for month in 2020-03 2020-04; do
	step cutover open $month
	compare orders Sales.Orders $month
	compare language language $month
	compare language payment $month
	compare stock stock $month
	step cutover close $month
done
step cutover switch shop

sqlite3 new.db "UPDATE orders SET amount = 6"
for month in 2020-05 2020-06 2020-07 2020-08; do
	step cutover open $month
	compare language language $month
	compare language payment $month
	step cutover close $month
	if [ $month = 2020-06 ]; then
		compare orders Sales.Orders 2020-05 || [ $? -eq 1 ]
		compare orders Sales.Orders 2020-06 || [ $? -eq 1 ]
		step cutover retire Sales.Orders --reads reads.csv
	fi
done
step cutover switch depot

cp early.db careless.db "$folder"
