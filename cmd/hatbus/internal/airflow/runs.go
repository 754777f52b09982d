package airflow

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// The states of runs and tasks that have ended.
const (
	Success        = "success"
	Failed         = "failed"
	Skipped        = "skipped"
	UpstreamFailed = "upstream_failed"
	Removed        = "removed"
)

// The types of runs. A newer Airflow may have others.
const (
	Scheduled      = "scheduled"
	Manual         = "manual"
	Backfill       = "backfill"
	AssetTriggered = "asset_triggered"
)

// Dates say what a run is for. In Airflow 3 they are zero for a run that assets started, and may be for a manual one.
type Dates struct {
	Logical                    time.Time
	IntervalStart, IntervalEnd time.Time
}

// Run is a row of dag_run.
type Run struct {
	ID    string
	Type  string
	State string
	Dates
	// RunAfter is the tick. Airflow 2 has none, so there it is the end of a scheduled run's or a backfill's interval,
	// and the time at which any other run was queued.
	RunAfter time.Time
	// A clear sets Queued, Start and End anew.
	Queued, Start, End time.Time
	// Clears is how often the run was cleared. Airflow counts that since 2.8.
	Clears int
	// Events are the asset events that the run took, in their order.
	Events []Event
}

// Runs returns the runs of a DAG, in the order of RunAfter.
func (db *Database) Runs(ctx context.Context, dag string) ([]Run, error) {
	events, err := db.eventsByRun(ctx, dag)
	if err != nil {
		return nil, err
	}

	// A slice that grew to a million runs would for a moment be in memory twice.
	var runs []Run
	const count = "SELECT count(*) FROM dag_run WHERE dag_id = $1"
	if err := db.query(ctx, count, []string{dag}, func(r *row) { runs = slices.Grow(runs, r.number()) }); err != nil {
		return nil, err
	}

	columns := db.columns("dag_run", "id", "run_id", "run_type", "state", db.logicalDate, "data_interval_start",
		"data_interval_end", "run_after", "queued_at", "start_date", "end_date", "clear_number")
	query := "SELECT " + columns + " FROM dag_run WHERE dag_id = $1 ORDER BY id"
	known := names{"dataset_triggered": AssetTriggered}
	err = db.query(ctx, query, []string{dag}, func(r *row) {
		run := Run{
			Events:   events[r.number()],
			ID:       r.text(),
			Type:     known.of(r.bytes()),
			State:    known.of(r.bytes()),
			Dates:    r.dates(),
			RunAfter: r.time(),
			Queued:   r.time(),
			Start:    r.time(),
			End:      r.time(),
			Clears:   r.number(),
		}
		if run.Type == Scheduled || run.Type == Backfill {
			run.RunAfter = cmp.Or(run.RunAfter, run.IntervalEnd)
		}
		run.RunAfter = cmp.Or(run.RunAfter, run.Queued, run.Start, run.Logical)
		runs = append(runs, run)
	})

	slices.SortStableFunc(runs, func(a, b Run) int { return a.RunAfter.Compare(b.RunAfter) })
	return runs, err
}

func (r *row) dates() Dates {
	return Dates{Logical: r.time(), IntervalStart: r.time(), IntervalEnd: r.time()}
}
