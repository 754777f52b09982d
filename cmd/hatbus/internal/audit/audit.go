package audit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/history"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// Options say what to audit.
type Options struct {
	// History returns the options that name the arrivals and the calendar. Each call must give them from their start.
	History func() scenarios.Options
	// Runs is the file or the database that has the runs, and Name is what messages call it.
	Runs, Name string
	// Stdin is read if Runs is "-".
	Stdin io.Reader
	// RunsZone is the zone of a table's times that have no offset. By default it is the calendar's.
	RunsZone *time.Location
	// DAG and Task choose among Airflow's runs.
	DAG, Task string
	Loads     Loads
	// For is the scheduler that the advice is for. By default it is Airflow for Airflow's runs, and else hatbus.
	For plan.Like
}

// Result is that of a rehearsal, with what to do about it.
type Result struct {
	*scenarios.Result
	// Rule says which period each run was taken to be for, and Taken has that for each run that has started.
	Rule  string
	Taken []Taken
	// Losses has the periods that are missing or stale, in order.
	Losses []Loss
	// Commands mend the losses. Only Airflow has any.
	Commands []string
	// Advice is nil if nothing was lost.
	Advice *Advice
}

// Taken is one run of the record, with the periods that it was taken to be for.
type Taken struct {
	Run       string        `json:"run"`
	StartedAt calendar.Time `json:"started_at"`
	Periods   []string      `json:"periods"`
}

// record is the runs that a scheduler has made.
type record interface {
	// zone names the schedule's time zone, or is empty if the record does not say.
	zone() string
	// place returns the runs with their periods in a calendar, and says by which rule.
	place(in *calendar.Calendar) (runs []run, rule string, err error)
	// mend returns the commands that run the lost periods again. It gives a Remedy to each loss that has none of them.
	mend(in *calendar.Calendar, losses []Loss) []string
}

// run is one start of the work. A run of Airflow's that was cleared is one more of these each time.
type run struct {
	// name is what its scheduler calls it, or its line in a table.
	name string
	// periods is in order, and may reach outside the calendar.
	periods []int
	execution
	// isBlocked is set if it ended, at startedAt, without the task in question having started.
	isBlocked bool
}

// hasRead reports whether the run has ended, after it had come to read its periods.
func (r *run) hasRead() bool { return r.state != history.Unfinished && !r.isBlocked }

// execution is when some work was done, and how it ended. The times of an unfinished one mean nothing.
type execution struct {
	startedAt  calendar.Time
	finishedAt calendar.Time
	state      history.RunState
}

// audit is the state of one call of Run.
type audit struct {
	Options
	calendar *calendar.Calendar
	// isAirflow is set if the runs are Airflow's, and scheduleZone names their zone if that is known.
	isAirflow    bool
	scheduleZone string

	notes    []string
	warnings []string
}

// Run replays the recorded runs against the recorded arrivals.
func Run(ctx context.Context, options Options) (*Result, error) {
	a := &audit{Options: options}
	recorded, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	a.scheduleZone = recorded.zone()

	played := &replay{}
	scenario, err := a.load(played.plugInto(a.History()))
	if err != nil {
		return nil, err
	}
	a.calendar = plan.Of(scenario).Calendar

	runs, rule, err := recorded.place(a.calendar)
	if err != nil {
		return nil, err
	}
	result := &Result{Rule: rule, Taken: a.listTaken(runs)}

	runs, err = a.inCalendar(runs)
	if err != nil {
		return nil, err
	}
	played.take(runs)
	result.Result, err = scenario.Run(ctx, nil)
	if err != nil {
		return nil, err
	}

	result.Losses = findLosses(plan.Of(scenario), result.Periods, runs)
	result.Commands = recorded.mend(a.calendar, result.Losses)
	a.warnOfEdges(runs, result.Losses)
	a.describe(result)

	result.Advice, err = a.advise(ctx, result.Losses)
	return result, err
}

// load returns the history with one task that reads it all. The built-in scenario gives nothing else to it.
func (a *audit) load(with scenarios.Options) (*scenarios.Scenario, error) {
	with.Timezone = cmp.Or(with.Timezone, a.scheduleZone)
	with.Set = slices.Concat([]string{"name=audit"}, with.Set)
	return scenarios.Load("olay", with)
}

func (a *audit) listTaken(runs []run) []Taken {
	taken := []Taken{}
	for _, r := range runs {
		if r.hasRead() {
			taken = append(taken, Taken{Run: r.name, StartedAt: r.startedAt, Periods: labels(a.calendar, r.periods)})
		}
	}
	return taken
}

func labels(in *calendar.Calendar, periods []int) []string {
	all := make([]string, len(periods))
	for i, period := range periods {
		all[i] = in.Label(period)
	}
	return all
}

// inCalendar leaves out the periods that the history says nothing of, and the runs that have no other.
func (a *audit) inCalendar(runs []run) ([]run, error) {
	isOutside := func(period int) bool { return period < 0 || period >= a.calendar.Len() }
	span := a.calendar.Label(0) + " to " + a.calendar.Label(a.calendar.Len()-1)

	var inside []run
	var unfinished int
	for _, r := range runs {
		r.periods = slices.DeleteFunc(slices.Clone(r.periods), isOutside)
		if len(r.periods) == 0 {
			continue
		}

		inside = append(inside, r)
		if r.state == history.Unfinished {
			unfinished++
		}
	}

	if len(inside) == 0 {
		return nil, fmt.Errorf("%s has no run for a period from %s: check that the runs and the arrivals are of "+
			"one pipeline and one time, and check --from and --to", a.Name, span)
	}
	if outside := len(runs) - len(inside); outside > 0 {
		a.notef("left out %s for periods outside %s", words.Count(outside, "run"), span)
	}
	if unfinished > 0 {
		a.notef("left out %s that had not ended, and so had committed nothing", words.Count(unfinished, "run"))
	}
	return inside, nil
}

// warnOfEdges points out the losses that may only be a sign that the record begins later than the history, or that
// the next run is still to come.
func (a *audit) warnOfEdges(runs []run, losses []Loss) {
	first := a.calendar.Len()
	last := 0
	for _, r := range runs {
		first = min(first, r.periods[0])
		last = max(last, slices.Max(r.periods))
	}

	var before, after int
	for _, loss := range losses {
		if loss.period < first {
			before++
		}
		if loss.period > last {
			after++
		}
	}

	if before > 0 {
		a.warnf("the first run on record is for %s, so %s before it %s as missing: "+
			"if older runs were deleted, give --from %[1]s",
			a.calendar.Label(first), words.Count(before, "period"), words.Pick(before, "counts", "count"))
	}
	if after > 0 {
		a.warnf("the last run on record is for %s, so %s after it %s as missing: "+
			"if the next run is still to come, give --to %[1]s",
			a.calendar.Label(last), words.Count(after, "period"), words.Pick(after, "counts", "count"))
	}
}

// describe makes a result speak of the record, and not of the scenario that replayed it.
func (a *audit) describe(result *Result) {
	result.Setup.Triggers = []string{}
	result.Warnings = append(result.Warnings, a.warnings...)
	result.About.Notes = append(result.About.Notes, a.notes...)
	result.About.Summary = "The runs that " + a.Name + " has on record. " + result.Rule
}

func (a *audit) notef(format string, args ...any) {
	a.notes = append(a.notes, fmt.Sprintf(format, args...))
}

func (a *audit) warnf(format string, args ...any) {
	a.warnings = append(a.warnings, fmt.Sprintf(format, args...))
}
