package snippet

import (
	"regexp"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/timetable"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/scenarios"
)

// view is what the templates know of a scenario.
type view struct {
	periods
	plan   *plan.Plan
	result *scenarios.Result

	// Name is the scenario's, in the characters that every tool takes.
	Name    string
	Sources []string
	MaxRuns int

	// Each trigger is nil unless the scenario has one of its kind.
	Schedule  *schedule
	Readiness *readiness
	Event     *plan.Trigger
	Sweep     *plan.Trigger
	Updates   *plan.Trigger

	// AtDue starts Airflow's sensor. Displaced counts the periods for which it does not tick exactly at the due time.
	AtDue     *schedule
	displaced int
}

type schedule struct {
	Cron     string
	Lookback int
	// Back counts from the period of a tick to the latest that it loads.
	Back int
}

func newSchedule(t *plan.Trigger) *schedule {
	return &schedule{Cron: t.Cron, Lookback: t.Lookback, Back: t.Lag + 1}
}

// Loads returns how many periods a tick loads.
func (s *schedule) Loads() int { return s.Lookback + 1 }

// Beyond counts from the period of a tick to the latest that is too old for it.
func (s *schedule) Beyond() int { return s.Back + s.Loads() }

type readiness struct {
	Until         plan.Until
	Poll, Timeout calendar.Span
	RunsAnyway    bool
}

func newReadiness(t *plan.Trigger) *readiness {
	r := &readiness{Until: t.Until, Poll: t.Poll, RunsAnyway: t.OnTimeout == plan.Run}
	if t.Timeout != nil {
		r.Timeout = *t.Timeout
	}
	return r
}

func newView(scenario *scenarios.Scenario, result *scenarios.Result) *view {
	p := plan.Of(scenario)
	v := &view{
		periods: periods{in: p.Calendar},
		plan:    p,
		result:  result,
		Name:    identifier(scenario.Name()),
		Sources: result.Setup.Sources,
		MaxRuns: p.RunsAtOnce,
	}

	for i := range p.Triggers {
		t := &p.Triggers[i]
		switch t.Kind {
		case plan.Schedule:
			v.Schedule = newSchedule(t)
		case plan.Readiness:
			v.Readiness = newReadiness(t)
		case plan.Event:
			v.Event = t
		case plan.Sweep:
			v.Sweep = t
		case plan.Updates:
			v.Updates = t
		}
	}

	if v.Readiness != nil && p.Like == plan.Airflow {
		atDue, displaced, _ := timetable.AtDue(p.Calendar, p.Like)
		v.AtDue = newSchedule(&atDue)
		v.displaced = displaced
	}
	return v
}

var (
	notIdentifier = regexp.MustCompile(`[^A-Za-z0-9]+`)
	letterFirst   = regexp.MustCompile(`^[A-Za-z]`)
)

// identifier turns a name into one that suits Python and every tool. It stays short enough for a line of code.
func identifier(name string) string {
	const maxLength = 30

	name = strings.Trim(notIdentifier.ReplaceAllString(name, "_"), "_")
	if !letterFirst.MatchString(name) {
		name = strings.TrimSuffix("pipeline_"+name, "_")
	}
	return name[:min(len(name), maxLength)]
}

// sign is a function of the user's that says whether a period is ready.
type sign struct {
	Function, Meaning string
}

var signs = map[plan.Sign]*sign{
	plan.Marker:    {Function: "has_marker", Meaning: "every source has written the _SUCCESS marker of a period"},
	plan.Manifest:  {Function: "is_complete", Meaning: "every source has all the files that it declares for a period"},
	plan.Watermark: {Function: "has_later_data", Meaning: "every source has delivered something of a later period"},
}

// Sign returns what a sensor asks, or nil if there is none or it counts files.
func (v *view) Sign() *sign {
	if v.Readiness == nil || v.Readiness.Poll == 0 {
		return nil
	}
	return signs[v.Readiness.Until.Sign]
}

// ListsFiles reports whether the snippet calls list_files.
func (v *view) ListsFiles() bool {
	return v.Sweep != nil || v.Readiness != nil && v.Readiness.Until.IsCount()
}

// NeedsZone reports whether the snippet works periods out from the time, and is not only told of them.
func (v *view) NeedsZone() bool {
	return v.Schedule != nil || v.AtDue != nil || v.plan.Like == plan.Dagster
}

// Imports returns the lines that import from Python's own library.
func (v *view) Imports() []string {
	hasDagsterSensor := v.plan.Like == plan.Dagster && (v.Sweep != nil || v.Readiness != nil)
	inMonths := v.in.Every().Months() > 0
	skipsDays := v.Schedule != nil && v.HasClosedDays()

	names := []struct {
		module, name string
		isUsed       bool
	}{
		{module: "collections.abc", name: "Iterator", isUsed: v.plan.Like == plan.Dagster},
		{module: "datetime", name: "UTC", isUsed: hasDagsterSensor},
		{module: "datetime", name: "date", isUsed: v.NeedsZone() && (inMonths || len(v.Weekdays()) > 0)},
		{module: "datetime", name: "datetime", isUsed: v.NeedsZone()},
		{module: "datetime", name: "timedelta", isUsed: v.NeedsZone() && !inMonths || hasDagsterSensor || v.isQuiet()},
		{module: "hashlib", name: "sha256", isUsed: v.Sweep != nil},
		{module: "itertools", name: "count", isUsed: skipsDays || hasDagsterSensor},
		{module: "itertools", name: "islice", isUsed: skipsDays},
		{module: "json", name: "dumps", isUsed: v.Sweep != nil},
		{module: "zoneinfo", name: "ZoneInfo", isUsed: v.NeedsZone()},
	}

	var lines []string
	for _, n := range names {
		start := "from " + n.module + " import "
		switch {
		case !n.isUsed:
		case len(lines) > 0 && strings.HasPrefix(lines[len(lines)-1], start):
			lines[len(lines)-1] += ", " + n.name
		default:
			lines = append(lines, start+n.name)
		}
	}
	return lines
}

func (v *view) isQuiet() bool { return v.Event != nil && v.Event.Quiet > 0 }

// CatchesUp reports whether Airflow must make a run for every tick. That matters only if it can fall behind.
func (v *view) CatchesUp() bool {
	return v.plan.Catchup == plan.AllTicks && (v.MaxRuns > 0 || len(v.plan.Downtimes) > 0)
}

// defaultRuns holds how many runs each tool lets be active unless it is told otherwise.
var defaultRuns = map[plan.Like]int{plan.Airflow: 16, plan.Dagster: 10}

// ActiveRuns returns the limit on runs that the tool must be given, or 0 if its own will do.
func (v *view) ActiveRuns() int {
	needed := int(v.result.Tally.PeakRuns)
	switch {
	case v.AtDue != nil:
		// A run of Airflow's is active while its sensor waits, whereas the rehearsal's starts only then.
		needed += int(v.Readiness.Timeout/v.Length()) + 1
	case v.plan.Like == plan.Airflow && v.MaxRuns > 0:
		return v.MaxRuns
	}

	if limit, hasLimit := defaultRuns[v.plan.Like]; !hasLimit || needed <= limit {
		return 0
	}
	return needed
}

// ActiveTasks is like ActiveRuns, for the periods that Airflow loads at once.
func (v *view) ActiveTasks() int {
	needed := max(int(v.result.Tally.PeakRuns), v.mostInOneRun())
	if needed <= defaultRuns[plan.Airflow] {
		return 0
	}
	return needed
}

// mostInOneRun returns the most periods that one run of Airflow's loads.
func (v *view) mostInOneRun() int {
	most := 0
	if v.Schedule != nil {
		most = v.Schedule.Loads()
	}
	for i := range v.result.Runs {
		most = max(most, len(v.result.Runs[i].Covers()))
	}
	return most
}

// NewestBack counts from the current period back to the newest that may be due or have data. It is 0 or less.
func (v *view) NewestBack() int {
	ahead := 0
	for period, p := range v.result.Periods {
		earliest := p.DueAt
		if len(p.Arrivals) > 0 {
			earliest = min(earliest, p.Arrivals[0])
		}
		for earliest < v.in.Start(period) && v.in.LatestEnded(earliest, -1-ahead) < period {
			ahead++
		}
	}
	return -ahead
}

// EndOffset returns how many of Dagster's partitions must exist before they have ended.
func (v *view) EndOffset() int {
	back := v.NewestBack()
	if v.Schedule != nil {
		back = min(back, v.Schedule.Back)
	}
	return 1 - back
}
