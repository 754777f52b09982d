package livetest

// This file says what happens to the shop. The clocks in Berlin go forward on Sunday, 29 March 2026.

import (
	"os"
	"path/filepath"
	"time"
)

const (
	first  = "part-0.csv"
	second = "part-1.csv"
	marker = "_SUCCESS"
)

func (s *shop) liveTwelveDays() {
	s.t.Helper()
	s.startUp()
	s.firstWeek()
	s.secondWeek()
}

// night lands the first files of a day, in the night after it. The ledger has a file for each day from Monday on.
func (s *shop) night(when, day string, sales ...string) {
	s.t.Helper()
	s.at(when)
	s.land("sales", day, sales...)
	if day >= "03-23" {
		s.land("ledger", day, first)
	}
	if day >= "03-29" {
		s.land("refunds", day, first)
	}
}

func (s *shop) startUp() {
	s.t.Helper()
	// These two days are before the DAG's start_date.
	s.night("03-22 00:40", "03-21", first, marker)
	s.night("03-23 00:55", "03-22", first, marker)

	s.night("03-24 00:35", "03-23", first, marker)
	s.setPaused("ledger", false)
	s.setPaused("announce_refunds", false)
	s.setPaused("refunds", false)

	// This file comes after its day's tick, but before the DAG is turned on and catches up.
	s.at("03-24 07:10")
	s.land("sales", "03-23", second)
	s.night("03-25 01:05", "03-24", first, marker)
	s.at("03-25 10:00")
	s.setPaused("sales", false)
	s.setPaused("ledger", true)

	// Someone backfills one of the two early days, and forgets the other.
	s.at("03-25 14:00")
	s.backfillSales("03-22")
}

func (s *shop) firstWeek() {
	s.t.Helper()
	// A file comes after the run, and nobody notices.
	s.night("03-26 00:45", "03-25", first, marker)
	s.at("03-26 04:50")
	s.land("sales", "03-25", second)

	// The sensor waits, so the run reads a file that came after its start.
	s.night("03-27 01:20", "03-26", first)
	s.at("03-27 03:10")
	s.land("sales", "03-26", second, marker)

	// The ledger has missed two ticks, and runs only the later. A DAG processor would have parsed it by now.
	s.at("03-27 11:00")
	s.Run(s.t, "dags", "reserialize")
	s.setPaused("ledger", false)

	// A file comes after the run, and someone clears the run.
	s.night("03-28 00:50", "03-27", first, marker)
	s.at("03-28 05:25")
	s.land("sales", "03-27", second)
	s.at("03-28 09:15")
	date := s.logicalDate("03-27")
	s.Run(s.t, "tasks", "clear", "sales", "--yes", "--start-date", date, "--end-date", date)

	// There is no 02:30 in this night. The day's file is written again after the run.
	s.night("03-29 00:30", "03-28", first, marker)
	s.at("03-29 11:40")
	s.land("sales", "03-28", first)
}

func (s *shop) secondWeek() {
	s.t.Helper()
	// A garbled file fails the run for good. A sound one replaces it, but nobody runs the day again.
	s.night("03-30 01:10", "03-29")
	s.landFile("sales", "03-29", first, "garbled\n")
	s.land("sales", "03-29", marker)
	s.at("03-30 09:30")
	s.land("sales", "03-29", first)

	// Monday's run of the ledger has loaded Friday to Sunday by now.
	s.land("ledger", "03-28", second)

	// The load succeeds at its second try. Then a file comes late, and someone triggers a run.
	s.night("03-31 00:40", "03-30", first, marker)
	outage := filepath.Join(s.Home, "warehouse-is-down")
	must(s.t, os.WriteFile(outage, nil, 0o600))
	s.at("03-31 02:55")
	must(s.t, os.Remove(outage))
	s.at("03-31 05:05")
	s.land("sales", "03-30", second)
	s.at("03-31 10:20")
	s.Run(s.t, "dags", "trigger", "sales")
	s.at("03-31 13:00")
	s.land("refunds", "03-30", second)

	// The marker comes after the sensor has given up.
	s.night("04-01 01:15", "03-31", first)
	s.at("04-01 05:20")
	s.land("sales", "03-31", marker)
	s.at("04-01 10:00")
}

// deliverAnOldDay comes after the recordings end. The ledger then has two days that never ran, with runs between them.
func (s *shop) deliverAnOldDay() {
	s.t.Helper()
	s.land("ledger", "03-19", first)
	s.at("04-01 10:30")
}

// logicalDate returns that of the run of sales that loads a day: the tick, or in Airflow 2 the tick before.
func (s *shop) logicalDate(day string) string {
	s.t.Helper()
	date := berlin(s.t, day+" 02:30")
	if s.Major > 2 {
		date = date.AddDate(0, 0, 1)
	}
	return date.Format(time.RFC3339)
}

func (s *shop) backfillSales(day string) {
	s.t.Helper()
	date := s.logicalDate(day)
	if s.Major > 2 {
		s.Run(s.t, "backfill", "create", "--dag-id", "sales", "--from-date", date, "--to-date", date)
		return
	}
	s.Run(s.t, "dags", "backfill", "sales", "--start-date", date, "--end-date", date)
}
