// Package scenarios loads a scenario and runs it. It is where a Go program starts:
//
//	scenario, err := scenarios.Load("olay", scenarios.Options{})
//	result, err := scenario.Run(ctx, nil)
package scenarios

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	_ "time/tzdata" // Zones work on a machine that has none installed.

	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/orchestrator"
	"github.com/hatbus/hatbus/workers"
)

// Options change a scenario as it is loaded. Most are the flags of the same name.
type Options struct {
	Seed *int64
	// Set holds settings as KEY=VALUE.
	Set []string
	// Triggers replace the scenario's. Each is YAML, such as "{kind: event, quiet: 15m}".
	Triggers []string

	// Arrivals is a recorded history to use in place of the scenario's source. "-" reads Stdin.
	Arrivals                   string
	Stdin                      io.Reader
	ListingTimezone, DateOrder string
	// These replace the calendar's settings.
	Timezone, Due, From, To, Every string

	// Explain is the label of a period whose story the result should tell.
	Explain string

	// NewTrigger makes a trigger of your own, anew for each simulation. It
	// replaces the scenario's triggers, and works beside those in Triggers.
	NewTrigger func() orchestrator.Trigger
	// Tasks decide, by name, how long the attempts of a task take and whether they fail.
	Tasks map[string]workers.Task
}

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
	// settings are those of Options.Set, and altered is set if options changed what its file says that it does.
	settings []string
	altered  bool
	// figures says where those of a migration come from.
	figures *Figures
}

// Name returns the name that its results carry.
func (s *Scenario) Name() string { return s.file.Name }

// Seed returns the seed that Run uses.
func (s *Scenario) Seed() int64 { return s.plan.Seed }

// Inputs returns the paths that it was read from: its file and its histories.
func (s *Scenario) Inputs() (paths []string) {
	paths = append(paths, s.path)
	for _, source := range s.file.Sources {
		paths = append(paths, source.Arrivals)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || path == "-" })
}

// Notes says how the scenario's histories were read.
func (s *Scenario) Notes() []string { return s.notes }

// Warnings lists what is allowed, but is unlikely to be meant or may mislead.
func (s *Scenario) Warnings() []string { return s.warnings }

// Load reads a built-in scenario by its name or alias, or else a scenario file.
func Load(name string, with Options) (*Scenario, error) {
	return load(name, with, newHistories(with.Stdin))
}

// LoadAll loads scenarios to compare, and reads each history only once. Here
// each of with.Triggers is one more scenario: the first, under that trigger.
func LoadAll(names []string, with Options) ([]*Scenario, error) {
	var (
		all      []*Scenario
		shared   = newHistories(with.Stdin)
		triggers = with.Triggers
	)
	with.Triggers = nil
	for _, name := range names {
		s, err := load(name, with, shared)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	for i := 0; i < len(triggers) && len(names) > 0; i++ {
		s, err := all[0].under(triggers[i])
		if err != nil {
			return nil, err
		}
		s.file.Name = strings.Join(s.triggers(), " + ")
		all = append(all, s)
	}
	return all, nil
}

// draft is a scenario on its way from text to plan.
type draft struct {
	file
	*config.Document
	with      Options
	histories *histories
	result    Scenario
	// sourceIndex finds a source by its name. It is made when it is first needed, after the sources are resolved.
	sourceIndex map[string]int
}

func load(name string, with Options, shared *histories) (*Scenario, error) {
	d := &draft{with: with, histories: shared}
	if err := d.read(name); err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		d.applyOptions, d.checkSettings, d.resolveSources, d.resolveGraph, d.resolveStages, d.resolveMigration, d.resolveTriggers, d.resolveExplain,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	d.result.file, d.result.newTrigger, d.result.tasks = d.file, with.NewTrigger, with.Tasks
	d.result.settings = slices.Clone(with.Set)
	d.result.altered = with.alter()
	return &d.result, nil
}

func (d *draft) applyOptions() error {
	if d.with.Arrivals != "" && len(d.Sources) > 0 && d.Sources[0].Meters != nil {
		// The calendar, the tasks and the method belong to the water meters, and go with them.
		if d.Ingest.Method != plan.ByPeriod && d.Ingest.Method != "" {
			d.warn("a history has no rows, so of %s only the trigger is kept, and not its method", d.Name)
		}
		d.file = file{Name: d.Name, Seed: d.Seed, Triggers: d.Triggers}
		for _, path := range []string{"calendar", "sources", "tasks", "ingest", "write"} {
			d.Forget(path)
		}
	}
	for _, flag := range [][2]string{
		{"timezone", d.with.Timezone}, {"due", d.with.Due}, {"from", d.with.From}, {"to", d.with.To}, {"every", d.with.Every},
	} {
		if flag[1] != "" {
			if err := d.Set("--"+flag[0], "calendar."+flag[0], flag[1]); err != nil {
				return err
			}
		}
	}
	if err := d.replaceTriggers(d.with.Triggers); err != nil {
		return err
	}
	// Defaults that a setting may want to reach into come first.
	if len(d.Sources) == 0 {
		d.Sources = []plan.Source{{}}
	}
	if len(d.Tasks) == 0 {
		d.Tasks = []plan.Task{{Name: "read"}}
	}
	if err := d.completeMigration(); err != nil {
		return err
	}
	for _, setting := range d.with.Set {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("--set %.80q has no value: write KEY=VALUE, such as write=append", setting)
		}
		if err := d.Set(fmt.Sprintf("--set %.80s", setting), key, value); err != nil {
			return err
		}
	}
	d.Seed = cmp.Or(d.with.Seed, d.Seed, new(int64(defaultSeed)))
	return nil
}

const defaultSeed = 20260218

// replaceTriggers takes each text as one trigger, a list of them, or only a kind.
func (d *draft) replaceTriggers(texts []string) error {
	if len(texts) == 0 && d.with.NewTrigger == nil {
		return nil
	}
	items := make([]string, len(texts))
	for i, text := range texts {
		switch text = strings.TrimSpace(text); {
		case strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]"):
			items[i] = text[1 : len(text)-1]
		case strings.HasPrefix(text, "{"):
			items[i] = text
		case strings.Contains(text, ":"):
			items[i] = "{" + text + "}"
		default:
			items[i] = fmt.Sprintf("{kind: %q}", text)
		}
	}
	return d.Set(fmt.Sprintf("--trigger %.200q", strings.Join(texts, ", ")), "triggers", "["+strings.Join(items, ", ")+"]")
}
