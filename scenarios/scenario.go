package scenarios

import (
	"slices"

	"github.com/hatbus/hatbus/internal/live"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/workers"
)

// Scenario is ready to run, any number of times and from several goroutines.
type Scenario struct {
	file file
	plan plan.Plan
	// notes and warnings say how its histories and settings were understood.
	notes, warnings []string
	// path is its file, unless it is built in.
	path       string
	newTrigger func() orchestrator.Trigger
	tasks      map[string]workers.Task
	// settings are those of Options.Set.
	settings []string
	// altered is set if the options may have made the file's description untrue.
	altered bool
	// figures says which of a migration's figures were given, and which are assumed.
	figures *Figures
	// past is set if it has the rules of the record that it replays, which Run then follows from its last edit.
	past *live.Past
}

// Name returns the name that its results carry.
func (s *Scenario) Name() string { return s.file.Name }

// Seed returns the seed that Run uses.
func (s *Scenario) Seed() int64 { return s.plan.Seed }

// Inputs returns the paths that it was read from: its file, its histories and a migration's survey.
func (s *Scenario) Inputs() []string {
	paths := []string{s.path}
	for _, source := range s.file.Sources {
		paths = append(paths, source.Arrivals)
	}
	if s.IsMigration() {
		paths = append(paths, s.file.Migration.Survey)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || path == stdinPath })
}

func init() {
	plan.Of = func(scenario any) *plan.Plan { return &scenario.(*Scenario).plan }
}

// Notes says how the scenario's histories were read.
func (s *Scenario) Notes() []string { return s.notes }

// Warnings lists what is allowed, but is unlikely to be meant or may mislead.
func (s *Scenario) Warnings() []string { return s.warnings }
