package fromairflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/airflow"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

const (
	// The back-test takes as many of the last runs as have backtestJobs tasks in all, and at least backtestRuns.
	backtestJobs = 50_000
	backtestRuns = 30
	// clockSkew is how far a worker's clock may be behind the scheduler's.
	clockSkew = 5 * time.Second
)

// Record is what the database says of one DAG. Runs and tasks go by their indexes.
type Record struct {
	major      int
	hasHistory bool
	dag        *airflow.DAG
	pools      map[string]int
	runs       []airflow.Run
	assets     []asset

	taskIndex map[string]int
	runIndex  map[string]int
	// firstRecent is the first run that the back-test may take.
	firstRecent int
	// instances holds all tasks of the recent runs, and the sensors and mapped tasks of all runs.
	instances map[instanceKey]*instance
	measured  []measurements
	attempts  int
}

// asset is one that starts runs of the DAG.
type asset struct {
	airflow.Condition
	events []airflow.Event
}

type instanceKey struct{ run, task int }

// instance is one task in one run. All instances of a mapped task count as one.
type instance struct {
	state string
	// tries are in the order of their starts.
	tries []try
	// width counts the instances of a mapped task.
	width int
	// firstPoke is when a sensor that reschedules first looked, or 0.
	firstPoke calendar.Time
}

// try is an attempt that has started. Of a mapped task, it spans the attempts of all instances that have its number.
type try struct {
	number     int
	state      string
	start, end calendar.Time
	// beforeClear says that it had ended when its run was last cleared.
	beforeClear bool
}

func (t try) length() calendar.Span { return t.end.Sub(t.start) }

// measurements are those of one task, over all runs.
type measurements struct {
	succeeded, failed []calendar.Span
	skipped           int
	// pokeGaps are the times for which a sensor was rescheduled.
	pokeGaps []calendar.Span
}

func (m *measurements) add(t try) {
	switch t.state {
	case airflow.Success:
		m.succeeded = append(m.succeeded, t.length())
	case airflow.Failed:
		m.failed = append(m.failed, t.length())
	case airflow.Skipped:
		m.skipped++
	}
}

// Read takes from a database all that an import of one DAG needs.
func Read(ctx context.Context, db *airflow.Database, id string) (*Record, error) {
	r := &Record{major: db.Major, hasHistory: db.HasHistory()}
	var err error
	if r.dag, err = db.DAG(ctx, id); err != nil {
		return nil, err
	}
	if r.pools, err = db.Pools(ctx); err != nil {
		return nil, err
	}
	if r.runs, err = db.Runs(ctx, id); err != nil {
		return nil, err
	}
	if err := r.readAssets(ctx, db); err != nil {
		return nil, err
	}

	r.index()
	if err := db.Attempts(ctx, id, "", r.addAttempt); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.dag.Tasks, waitsForData) {
		if err := db.Pokes(ctx, id, r.addPoke); err != nil {
			return nil, err
		}
	}
	r.finishInstances()
	return r, nil
}

func (r *Record) readAssets(ctx context.Context, db *airflow.Database) error {
	if r.dag.Timetable.Assets == nil {
		return nil
	}
	for _, condition := range r.dag.Timetable.Assets.Assets() {
		if r.assetIndex(condition) >= 0 {
			continue
		}
		events, err := db.Events(ctx, condition)
		if err != nil {
			return err
		}
		r.assets = append(r.assets, asset{Condition: condition, events: events})
	}
	return nil
}

func (r *Record) assetIndex(condition airflow.Condition) int {
	return slices.IndexFunc(r.assets, func(a asset) bool { return a.Name == condition.Name && a.URI == condition.URI })
}

func (r *Record) index() {
	r.taskIndex = map[string]int{}
	for i, task := range r.dag.Tasks {
		r.taskIndex[task.ID] = i
	}
	r.runIndex = make(map[string]int, len(r.runs))
	for i, run := range r.runs {
		r.runIndex[run.ID] = i
	}

	recent := max(backtestJobs/max(len(r.dag.Tasks), 1), backtestRuns)
	r.firstRecent = max(len(r.runs)-recent, 0)
	r.instances = map[instanceKey]*instance{}
	r.measured = make([]measurements, len(r.dag.Tasks))
}

func (r *Record) addAttempt(attempt airflow.Attempt) {
	task, isTask := r.taskIndex[attempt.Task]
	run, isRun := r.runIndex[attempt.Run]
	if !isTask || !isRun || attempt.State == airflow.Removed {
		return
	}
	definition := &r.dag.Tasks[task]

	started, hasStarted := tryOf(&attempt, &r.runs[run])
	if hasStarted {
		r.attempts++
	}
	if hasStarted && !definition.Mapped {
		r.measured[task].add(started)
	}
	if run < r.firstRecent && !definition.Mapped && definition.Sensor == nil {
		return
	}

	key := instanceKey{run: run, task: task}
	in := r.instances[key]
	if in == nil {
		in = &instance{state: airflow.Skipped}
		r.instances[key] = in
	}
	if attempt.Latest {
		in.state = worseState(in.state, attempt.State)
		in.width++
	}
	if hasStarted {
		in.add(started, attempt.MapIndex >= 0)
	}
}

func tryOf(attempt *airflow.Attempt, run *airflow.Run) (try, bool) {
	start := attempt.Start
	if start.IsZero() {
		start = attempt.End
	}
	if start.IsZero() || attempt.State == airflow.UpstreamFailed {
		return try{}, false
	}
	end := start
	if attempt.End.After(start) {
		end = attempt.End
	}

	restart := run.Start
	if run.Clears == 0 {
		// Before Airflow 2.8 only the times tell of a clear.
		restart = restart.Add(-clockSkew)
	}
	return try{
		number:      attempt.Try,
		state:       attempt.State,
		start:       calendar.TimeOf(start),
		end:         calendar.TimeOf(end),
		beforeClear: run.Start.IsZero() || end.Before(restart),
	}, true
}

func (in *instance) add(next try, isMapped bool) {
	same := slices.IndexFunc(in.tries, func(t try) bool {
		return t.number == next.number && t.beforeClear == next.beforeClear
	})
	if !isMapped || same < 0 {
		in.tries = append(in.tries, next)
		return
	}

	merged := &in.tries[same]
	merged.start = min(merged.start, next.start)
	merged.end = max(merged.end, next.end)
	merged.state = worseState(merged.state, next.state)
}

// worseState returns the state of a mapped task, of which two instances have these.
func worseState(a, b string) string {
	for _, state := range []string{airflow.Failed, airflow.UpstreamFailed} {
		if a == state || b == state {
			return state
		}
	}
	if a == airflow.Skipped || a == airflow.Success && b != airflow.Skipped {
		return b
	}
	return a
}

func (r *Record) addPoke(poke airflow.Poke) {
	task, isTask := r.taskIndex[poke.Task]
	run, isRun := r.runIndex[poke.Run]
	in := r.instances[instanceKey{run: run, task: task}]
	if !isTask || !isRun || in == nil {
		return
	}

	r.measured[task].pokeGaps = append(r.measured[task].pokeGaps, calendar.SpanOf(poke.Next.Sub(poke.End)))
	if start := calendar.TimeOf(poke.Start); in.firstPoke == 0 || start < in.firstPoke {
		in.firstPoke = start
	}
}

func (r *Record) finishInstances() {
	for key, in := range r.instances {
		slices.SortFunc(in.tries, func(a, b try) int {
			return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.number, b.number))
		})

		// A sensor that reschedules may have only the start of its last look.
		poking := slices.IndexFunc(in.tries, func(t try) bool { return t.end >= in.firstPoke })
		if in.firstPoke != 0 && poking >= 0 {
			in.tries[poking].start = min(in.tries[poking].start, in.firstPoke)
		}
		if r.dag.Tasks[key.task].Mapped {
			for _, t := range in.tries {
				r.measured[key.task].add(t)
			}
		}
	}
}

// instance returns a task in a run. It is zero if the run had no such task.
func (r *Record) instance(run, task int) instance {
	if in := r.instances[instanceKey{run: run, task: task}]; in != nil {
		return *in
	}
	return instance{}
}

// runsOf returns the indexes of the runs of one type.
func (r *Record) runsOf(kind string) []int {
	var found []int
	for i := range r.runs {
		if r.runs[i].Type == kind {
			found = append(found, i)
		}
	}
	return found
}
