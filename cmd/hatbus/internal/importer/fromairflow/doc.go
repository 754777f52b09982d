// Package fromairflow makes a scenario of one DAG in Airflow's metadata database, and back-tests it.
//
// [Read] takes all that is needed from the database, so that the snapshot can end before the slower work begins.
// [Import] then writes the settings: the timetable as a calendar and triggers (clock.go, calendar.go, triggers.go), the
// arrivals that asset events and sensors show (sources.go, sensors.go), and the graph (tasks.go).
//
// # The back-test
//
// The back-test runs those triggers, limits and tasks on the simulator (backtest.go). It gives them as inputs what no
// scenario could know: how each attempt went (replay.go), and what people did and when the scheduler stood still
// (past.go). The simulator decides which runs are made, for which ticks and events, and which tasks start.
// differences.go compares that with the record.
//
// A task of the simulator is told only the period of its run. So each asset event and each run that someone started
// gets a spare period of its own, from before the first recorded run. The period then says which run it is.
package fromairflow
