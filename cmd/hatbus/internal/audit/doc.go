// Package audit finds the periods that a team really processed before their data was whole, and never again.
//
// It reads a record of runs, which is a plain table (table.go) or Airflow's (airflow*.go), and works out which periods
// each run was for (loads.go). Then it replays the runs at their real times against the real arrivals (replay.go).
// That is a simulation in which nothing is drawn and no trigger decides, so the sink counts as it does in a rehearsal.
//
// Each period that ends up missing or stale is a [Loss] (losses.go). The result has the commands that would mend those
// (airflow_commands.go), and the trigger that would have avoided them (advice.go).
package audit
