package scenarios

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"slices"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/producer"
	"github.com/hatbus/hatbus/sink"
	"github.com/hatbus/hatbus/workers"
)

// Result is the outcome of one simulation.
type Result struct {
	Scenario string `json:"scenario"`
	Seed     int64  `json:"seed"`
	// Hindsight is set if a trigger was told what the real source never said: which chunk is a period's last.
	Hindsight bool `json:"hindsight"`
	// Digest is a SHA-256 over the events in order, without their rows, and then over the counts.
	Digest string `json:"digest"`
	Setup  Setup  `json:"setup"`
	Graph  Graph  `json:"graph"`
	// Warnings are the scenario's.
	Warnings []string `json:"warnings,omitempty"`
	// About is for reports, and no part of the JSON.
	About About `json:"-"`
	sink.Result
}

// Setup is what was simulated.
type Setup struct {
	// Every is the length of a period: hour, day, week or month.
	Every    string `json:"every"`
	Timezone string `json:"timezone"`
	// Triggers holds each trigger as Options.Triggers takes it.
	Triggers []string `json:"triggers"`
	Method   string   `json:"method"`
	Write    string   `json:"write"`
	Sources  []string `json:"sources"`
	Tasks    []Task   `json:"tasks"`
	// RecordedUntil is the last arrival of the scenario's histories, or null if all its sources come from the seed.
	RecordedUntil event.Time `json:"recorded_until"`
	// Figures is given for a migration.
	Figures *Figures `json:"figures,omitempty"`
}

// Graph is the size of the graph over all periods.
type Graph struct {
	Nodes int `json:"nodes"`
	Edges int `json:"edges"`
}

// Task is one task of the graph.
type Task struct {
	Name string `json:"name"`
	// Reads names its sources, and After what it waits for.
	Reads []string `json:"reads,omitempty"`
	After []Need   `json:"after,omitempty"`
}

// Need is a task that another waits for: that of the same period, or of one Lag periods before.
type Need struct {
	Task string `json:"task"`
	Lag  int    `json:"lag,omitempty"`
}

// Size returns the number of periods plus that of recorded or drawn chunks: a rough measure of the work in a run.
func (s *Scenario) Size() int {
	periods := s.plan.Calendar.Len()
	size := periods
	for _, source := range s.plan.Sources {
		if source.Record != nil {
			size += len(source.Record.Arrivals)
		} else if source.Draw != nil {
			size += periods * int(source.Draw.Chunks.Min+source.Draw.Chunks.Max) / 2
		}
	}
	return size * len(s.plan.Tasks)
}

// Run simulates the scenario over a bus or, if that is nil, in memory. The result is the same.
// A simulation that needs more than 10 million runs, retries or repeats is an error.
func (s *Scenario) Run(ctx context.Context, on *bus.Bus) (*Result, error) {
	if !s.isLoaded() {
		return nil, errNotLoaded
	}

	digest := sha256.New()
	sim, outcome, err := s.wire(&s.plan, digest)
	if err != nil {
		return nil, err
	}
	sim.Brief = s.brief(nil)
	if err := s.play(ctx, sim, on); err != nil {
		return nil, err
	}

	result := s.describe()
	result.Digest = hex.EncodeToString(digest.Sum(nil))
	result.Result = outcome.Result()
	return result, nil
}

// play steps the roles within the limit on runs.
func (s *Scenario) play(ctx context.Context, sim *bus.Simulation, on *bus.Bus) error {
	if on == nil {
		s.limitInMemory(ctx, &s.plan, sim)
		return bus.InMemory(ctx, sim)
	}

	// A dry run costs about a hundredth of what the bus does.
	if s.canDryRun() {
		if err := s.dryRun(ctx, s.plan); err != nil {
			return err
		}
	}
	s.limit(&s.plan, sim)
	return on.Run(ctx, sim)
}

var errNotLoaded = errors.New("this scenario is empty: make one with scenarios.Load")

func (s *Scenario) isLoaded() bool { return s != nil && s.plan.Calendar != nil }

// wire makes the roles of one simulation.
func (s *Scenario) wire(p *plan.Plan, digest hash.Hash) (*bus.Simulation, *sink.Sink, error) {
	source, store := producer.New(p), sink.New(p)
	var custom []orchestrator.Trigger
	if s.newTrigger != nil {
		trigger := s.newTrigger()
		if trigger == nil {
			return nil, nil, errors.New("Options.NewTrigger returned nil: it must return a trigger for each simulation")
		}
		custom = append(custom, trigger)
	}
	sim := &bus.Simulation{
		Begin:    source.First(min(p.Calendar.Start(0), p.Calendar.Due(0))),
		Producer: source.Step, Orchestrator: orchestrator.New(p, custom), Sink: store.Step,
		Worker: func(task int, read event.Reader) event.Step {
			return workers.New(p, task, read, s.tasks[p.Tasks[task].Name])
		},
		Source: source.Read, Store: store.Read,
		Name: s.file.Name, Sources: make([]string, len(p.Sources)), Tasks: make([]string, len(p.Tasks)),
		Label: p.Calendar.Label, Digest: digest,
	}
	for i := range sim.Sources {
		sim.Sources[i] = p.Sources[i].Name
	}
	for i := range sim.Tasks {
		sim.Tasks[i] = p.Tasks[i].Name
	}
	if p.Migration != nil {
		migrate(p, sim, store)
	}
	return sim, store, nil
}

// describe returns the part of a result that needs no simulation.
func (s *Scenario) describe() *Result {
	p, periods := &s.plan, s.plan.Calendar.Len()
	result := &Result{
		Scenario: s.file.Name, Seed: p.Seed, Warnings: slices.Clone(s.warnings), Graph: Graph{Nodes: periods * len(p.Tasks)},
		Setup: Setup{
			Every: string(p.Calendar.Every()), Timezone: p.Calendar.Zone().String(), Triggers: s.triggers(),
			Method: string(p.Ingest.Method), Write: string(p.Write), RecordedUntil: calendar.Never,
		},
	}
	result.About = s.about()
	result.Setup.Figures = s.figures.clone()
	for _, task := range p.Tasks {
		shown := Task{Name: task.Name, Reads: slices.Clone(task.Reads)}
		for _, need := range task.Needs {
			result.Graph.Edges += max(periods-need.Lag, 0)
			shown.After = append(shown.After, Need{p.Tasks[need.Task].Name, need.Lag})
		}
		result.Setup.Tasks = append(result.Setup.Tasks, shown)
	}
	for _, source := range p.Sources {
		result.Setup.Sources, result.Hindsight = append(result.Setup.Sources, source.Name), result.Hindsight || source.Hindsight
		if until := &result.Setup.RecordedUntil; source.Record != nil && (*until == calendar.Never || *until < source.Record.Until) {
			*until = source.Record.Until
		}
	}
	return result
}
