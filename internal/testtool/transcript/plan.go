package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

// scenario is the head of a transcript. Its keys are those of a scenario file, with few defaults and no checks.
// The calendar has days from 2026-01-01 in UTC, each due at its end.
type scenario struct {
	// Days is the length of the calendar. Without it, the calendar has no end.
	Days int           `yaml:"days"`
	Keep calendar.Span `yaml:"keep"`
	// Journal shows the orchestrator's decisions.
	Journal bool `yaml:"journal"`

	Sources  []plan.Source  `yaml:"sources"`
	Triggers []plan.Trigger `yaml:"triggers"`
	Tasks    []plan.Task    `yaml:"tasks"`
	Slots    int            `yaml:"slots"`
	MaxRuns  int            `yaml:"max_runs"`
	Overlap  plan.Overlap   `yaml:"overlap"`
	Ingest   plan.Ingest    `yaml:"ingest"`
	Write    keyed.Mode     `yaml:"write"`
}

func parsePlan(text string) (*plan.Plan, error) {
	var s scenario
	if _, err := config.Decode("the scenario", text, &s); err != nil {
		return nil, err
	}

	first := calendar.TimeOf(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	last := first.Add(calendar.Span(max(s.Days-1, 0)) * calendar.Day)
	days, err := calendar.New(calendar.Daily, first, last, time.UTC, calendar.Due{}, plan.MaxNodes)
	if err != nil {
		return nil, err
	}
	if s.Days == 0 {
		days = days.Endless()
	}

	p := &plan.Plan{
		Seed:       1,
		Calendar:   days,
		Sources:    s.Sources,
		Triggers:   s.Triggers,
		Tasks:      s.Tasks,
		Slots:      s.Slots,
		RunsAtOnce: s.MaxRuns,
		Catchup:    plan.AllTicks,
		Overlap:    cmp.Or(s.Overlap, plan.Parallel),
		Ingest:     s.Ingest,
		Write:      cmp.Or(s.Write, keyed.Merge),
		Keep:       s.Keep,
		Journal:    s.Journal,
		Explain:    -1,
	}
	p.Ingest.Method = cmp.Or(p.Ingest.Method, plan.ByPeriod)
	if err := resolveNames(p); err != nil {
		return nil, err
	}
	p.Link(nil)
	return p, nil
}

// resolveNames lets each trigger watch all sources, and numbers what each task reads and comes after.
func resolveNames(p *plan.Plan) error {
	for source := range p.Sources {
		for i := range p.Triggers {
			p.Triggers[i].Watches = append(p.Triggers[i].Watches, source)
		}
		for i := range p.Tasks {
			if slices.Contains(p.Tasks[i].Reads, p.Sources[source].Name) {
				p.Tasks[i].Sources = append(p.Tasks[i].Sources, source)
			}
		}
	}

	for task := range p.Tasks {
		for _, after := range p.Tasks[task].After {
			name, isEarlier := strings.CutSuffix(after, "@-1")
			needed := slices.IndexFunc(p.Tasks, func(t plan.Task) bool { return t.Name == name })
			if needed < 0 {
				return fmt.Errorf("there is no task %q", name)
			}

			lag := 0
			if isEarlier {
				lag = 1
			}
			p.Tasks[task].Needs = append(p.Tasks[task].Needs, plan.Edge{Task: needed, Lag: lag})
		}
	}
	return nil
}
