package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune/timetable"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// This file says what each tool can do. Package snippet must be able to write all that it offers.

// kindsOf lists the kinds of trigger that each tool has, in the order of plan.TriggerKinds.
var kindsOf = map[plan.Like][]plan.TriggerKind{
	plan.Hatbus:  Kinds,
	plan.Airflow: {plan.Schedule, plan.Readiness, plan.Updates},
	plan.Dagster: {plan.Schedule, plan.Readiness, plan.Sweep},
	plan.Prefect: {plan.Schedule, plan.Event, plan.Readiness},
	plan.Cron:    {plan.Schedule},
}

// ToolName returns a tool's name as a sentence has it.
func ToolName(tool plan.Like) string {
	if tool == plan.Hatbus || tool == plan.Cron {
		return string(tool)
	}
	return words.Capital(string(tool))
}

// adoptTool settles which tool the search is for, narrows the kinds to its own, and makes Load apply its rules.
func (s *search) adoptTool() error {
	scenario, err := s.Load(probeTrigger)
	if err != nil {
		return err
	}
	p := plan.Of(scenario)
	s.For = cmp.Or(s.For, p.Like)

	asked := s.Allow
	s.Allow = slices.DeleteFunc(slices.Clone(kindsOf[s.For]), func(kind plan.TriggerKind) bool {
		return asked != nil && !slices.Contains(asked, kind)
	})
	if len(s.Allow) == 0 {
		return fmt.Errorf("--allow leaves nothing to try: for %s, tune tries only %s. Allow that, or change --for",
			ToolName(s.For), listKinds(kindsOf[s.For]))
	}

	var rules []string
	if s.For != p.Like {
		rules = append(rules, "like="+string(s.For))
	}
	if catchup := catchupOf(s.For, p.Catchup); catchup != p.Catchup && len(p.Downtimes) > 0 {
		rules = append(rules, "catchup="+string(catchup))
		s.notef("The downtime is rehearsed with catchup: %s, since that is what %s does.", catchup, ToolName(s.For))
	}

	load := s.Load
	s.Load = func(triggers string, set ...string) (*scenarios.Scenario, error) {
		return load(triggers, slices.Concat(rules, set)...)
	}
	return nil
}

func listKinds(kinds []plan.TriggerKind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return words.List(names, "and")
}

// catchupOf returns what a tool's snippet does with the ticks that it has missed, given what the scenario wants.
func catchupOf(tool plan.Like, wanted plan.Catchup) plan.Catchup {
	switch {
	case tool == plan.Cron:
		return plan.NoTick
	case tool == plan.Prefect:
		return plan.AllTicks
	case tool == plan.Dagster, tool == plan.Airflow && wanted == plan.NoTick:
		return plan.LatestTick
	}
	return wanted
}

// offer suggests the triggers that one tool can have for a source.
type offer struct {
	habits
	// plan is that of the whole scenario, and is like the tool.
	plan         *plan.Plan
	hasManifests bool
}

// triggers returns those of one of the tool's kinds that are worth a try, without their Kind. It may repeat some.
func (o offer) triggers(kind plan.TriggerKind) []plan.Trigger {
	switch {
	case o.plan.Like == plan.Hatbus && kind == plan.Schedule:
		return append(o.scheduleTriggers(), o.schedulesForDeadlines()...)
	case o.plan.Like == plan.Hatbus, kind == plan.Event, kind == plan.Sweep:
		return o.habits.triggers(kind, o.hasManifests)
	case kind == plan.Schedule:
		return o.cronSchedules()
	case kind == plan.Updates:
		return []plan.Trigger{{}}
	case o.plan.Like != plan.Prefect:
		return o.sensors()
	case len(o.plan.Sources) == 1:
		// Prefect cannot wait for several markers of one period.
		return []plan.Trigger{{Until: plan.Until{Sign: plan.Marker}}}
	}
	return nil
}

// pairs returns the pairs of some triggers that the tool can have together.
func (o offer) pairs(triggers []plan.Trigger) [][]plan.Trigger {
	if o.plan.Like == plan.Airflow && o.plan.RunsAtOnce > 0 {
		// Each trigger is a DAG of its own, and a limit on runs is for one DAG.
		return nil
	}
	return pairsOf(triggers)
}

func hasDeadlines(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Tasks, func(t plan.Task) bool { return t.Deadline != "" })
}

// schedulesForDeadlines tries offsets to within five minutes, since a round one may be just too late for a deadline.
func (o offer) schedulesForDeadlines() []plan.Trigger {
	if !hasDeadlines(o.plan) {
		return nil
	}

	var triggers []plan.Trigger
	for _, percent := range []int{50, 75, 90, 95, 99, 100} {
		offset := multipleOf(min(5*minute, roundUp(o.periodLength/60)), Percentile(o.landed, percent))
		if offset <= o.longestWait() {
			triggers = append(triggers, plan.Trigger{Offset: offset})
			triggers = append(triggers, o.lookbacksAfter(offset)...)
		}
	}
	return triggers
}

// multipleOf rounds a span up to a multiple of a step, or to zero.
func multipleOf(step, span calendar.Span) calendar.Span {
	return (max(span, 0) + step - 1) / step * step
}

// cronSchedules writes hatbus's own schedules as cron strings.
func (o offer) cronSchedules() []plan.Trigger {
	// These are the limits of a scenario.
	const minLag, maxLag = -100, 1000
	maxLookback := plan.MaxNodes/o.plan.Calendar.Len() - 1

	var triggers []plan.Trigger
	for _, own := range append(o.scheduleTriggers(), o.schedulesForDeadlines()...) {
		for _, t := range timetable.After(o.plan.Calendar, own.Offset) {
			t.Lookback += own.Lookback
			if t.Lag >= minLag && t.Lag <= maxLag && t.Lookback <= max(maxLookback, 0) {
				triggers = append(triggers, t)
			}
		}
	}
	return triggers
}

// sensors tries each sign that a load is complete. A sensor polls, passes once, and always has a time-out.
func (o offer) sensors() []plan.Trigger {
	if o.plan.Like == plan.Airflow {
		if _, _, canStart := timetable.AtDue(o.plan.Calendar, plan.Airflow); !canStart {
			return nil
		}
	}

	// Each poll divides an hour, so that the looks of all periods fall together.
	polls := []calendar.Span{5 * minute}
	switch {
	case o.periodLength < day:
		polls = []calendar.Span{minute}
	case hasDeadlines(o.plan):
		polls = append(polls, minute)
	case o.periodLength > day:
		polls = []calendar.Span{30 * minute}
	}

	// Twice the worst that was seen leaves room for worse.
	longest := roundUp(min(2*max(Percentile(o.landed, 100), o.periodLength), o.longestWait()))

	var triggers []plan.Trigger
	for _, until := range o.signs(o.hasManifests) {
		for _, poll := range polls {
			triggers = append(triggers, plan.Trigger{Until: until, Poll: poll, Timeout: new(multipleOf(poll, longest))})

			for _, wait := range o.waits(o.landed, 75, 95, 100) {
				timeout := max(multipleOf(poll, wait), poll)
				triggers = append(
					triggers,
					plan.Trigger{Until: until, Poll: poll, Timeout: &timeout, OnTimeout: plan.Run},
				)
			}
		}
	}
	return triggers
}
