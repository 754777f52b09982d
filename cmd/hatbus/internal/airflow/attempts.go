package airflow

import (
	"context"
	"time"
)

// Attempt is one try of one task instance.
type Attempt struct {
	Run, Task string
	// MapIndex is -1 unless the task is mapped.
	MapIndex int
	// Try counts from 1, and goes on after a clear. It is 0 for a task that never ran, and for an earlier try in a
	// database from before Airflow 2.10.
	Try int
	// State is empty for a task that has not been scheduled.
	State string
	// Start and End are zero while the task waits for a try. A task that was skipped or called off has the time of that
	// decision in both.
	Start, End time.Time
	// Latest says that this is the instance as it stands now, and not an earlier try.
	Latest bool
}

// HasHistory reports whether the database keeps the tries that were cleared, as Airflow does since 2.10. An older one
// keeps only the last try and those that failed.
func (db *Database) HasHistory() bool { return db.hasTable("task_instance_history") }

// Attempts calls use with each attempt at the tasks of a DAG, or at one task unless that is empty. They come in no
// particular order.
func (db *Database) Attempts(ctx context.Context, dag, task string, use func(Attempt)) error {
	if err := db.attemptsIn(ctx, "task_instance", "", dag, task, use); err != nil {
		return err
	}

	switch {
	case db.HasHistory():
		return db.attemptsIn(ctx, "task_instance_history", "", dag, task, use)
	case db.has("task_fail", "run_id"):
		// This table also has the last try, if that failed.
		const earlier = ` AND NOT EXISTS (SELECT 1 FROM task_instance AS latest
			WHERE latest.dag_id = task_fail.dag_id AND latest.task_id = task_fail.task_id
			AND latest.run_id = task_fail.run_id AND latest.map_index = task_fail.map_index
			AND latest.start_date = task_fail.start_date AND latest.state = 'failed')`
		return db.attemptsIn(ctx, "task_fail", earlier, dag, task, use)
	}
	return nil
}

func (db *Database) attemptsIn(ctx context.Context, table, condition, dag, task string, use func(Attempt)) error {
	columns := db.columns(table, "run_id", "task_id", "map_index", "try_number", "state", "start_date", "end_date")
	query := "SELECT " + columns + " FROM " + table + " WHERE dag_id = $1" + condition
	arguments := []string{dag}
	if task != "" {
		query += " AND task_id = $2"
		arguments = append(arguments, task)
	}

	known := names{}
	return db.query(ctx, query, arguments, func(r *row) {
		attempt := Attempt{
			Run:      known.of(r.bytes()),
			Task:     known.of(r.bytes()),
			MapIndex: r.number(),
			Try:      r.number(),
			State:    known.of(r.bytes()),
			Start:    r.time(),
			End:      r.time(),
			Latest:   table == "task_instance",
		}
		if table == "task_fail" {
			attempt.State = Failed
		}
		if attempt.Latest && awaitsTry(attempt.State) {
			// The row still has the times of the try before.
			attempt.Start = time.Time{}
			attempt.End = time.Time{}
		}
		if r.err == nil {
			use(attempt)
		}
	})
}

func awaitsTry(state string) bool {
	return state == "" || state == "scheduled" || state == "queued" || state == "up_for_retry"
}

// Poke is a look of a sensor in the mode "reschedule" that found nothing.
type Poke struct {
	Run, Task  string
	Start, End time.Time
	// Next is when the next look was due.
	Next time.Time
}

// Pokes calls use with each recorded look of a DAG's sensors, in no particular order.
func (db *Database) Pokes(ctx context.Context, dag string, use func(Poke)) error {
	if !db.hasTable("task_reschedule") {
		return nil
	}

	owner := "task_reschedule"
	from := owner
	if db.has("task_reschedule", "ti_id") {
		owner = "task_instance"
		from += " JOIN task_instance ON task_instance.id = task_reschedule.ti_id"
	}
	query := "SELECT " + db.columns(owner, "run_id", "task_id") + ", " +
		db.columns("task_reschedule", "start_date", "end_date", "reschedule_date") +
		" FROM " + from + " WHERE " + owner + ".dag_id = $1"
	known := names{}
	return db.query(ctx, query, []string{dag}, func(r *row) {
		use(Poke{Run: known.of(r.bytes()), Task: known.of(r.bytes()), Start: r.time(), End: r.time(), Next: r.time()})
	})
}
