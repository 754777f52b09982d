package scenarios

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/hatbus/hatbus/bus"
	"github.com/hatbus/hatbus/internal/config"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/sink"
)

const (
	// MaxSeeds bounds a sweep.
	MaxSeeds = 100_000_000
	// jobSize is the size of scenario that takes some tens of milliseconds: long beside a job's trip over the bus.
	jobSize = 20_000
)

// Sweep says which trials to run: one simulation for each of the triggers under each of the seeds.
// It has nothing to do with the trigger of that name.
type Sweep struct {
	// Seeds counts them, from the scenario's own on.
	Seeds int
	// Triggers holds one entry for each variant, as Options.Triggers takes it.
	// With none, the scenario's own are the only variant.
	Triggers []string
	// Full asks for the digest, and for all that takes comparing rows with the source's. Without it, an outcome has
	// its tally and of the rows only Moved, Target, Consumption, Rekeyed and Dropped.
	Full bool
	// Workers is how many simulations run at once, unless the bus's options say otherwise.
	// With 0 there is one for each core.
	Workers int
}

// Outcome is one simulation of a sweep.
type Outcome struct {
	// Variant indexes Sweep.Triggers.
	Variant int
	Seed    int64
	Digest  string
	sink.Counts
}

// Sweep runs many simulations, as jobs over a bus or, if that is nil, in memory. Either way a worker steps
// the same roles as Run does. each gets the outcomes by variant and then by seed, and must not keep the pointer.
func (s *Scenario) Sweep(ctx context.Context, on *bus.Bus, sweep Sweep, each func(*Outcome) error) error {
	switch {
	case !s.isLoaded():
		return errNotLoaded
	case sweep.Seeds < 1 || sweep.Seeds > MaxSeeds || s.plan.Seed > math.MaxInt64-int64(sweep.Seeds):
		return fmt.Errorf("cannot sweep %d seeds from %d: choose from 1 to 100 million of them",
			sweep.Seeds, s.plan.Seed)
	case sweep.Workers < 0:
		return fmt.Errorf("Sweep.Workers is %d: choose 1 or more, or 0 for one on each core", sweep.Workers)
	case each == nil:
		return errors.New("a sweep needs a function to hand its outcomes to")
	}

	work, err := s.jobs(sweep)
	if err != nil {
		return err
	}
	work.Brief = s.brief(&sweep)
	work.Collect = func(_ int, results []byte) error {
		var outcomes []Outcome
		if err := gob.NewDecoder(bytes.NewReader(results)).Decode(&outcomes); err != nil {
			return err
		}

		for i := range outcomes {
			if err := each(&outcomes[i]); err != nil {
				return err
			}
		}
		return nil
	}

	if on == nil {
		return bus.SweepInMemory(ctx, work)
	}
	return on.Sweep(ctx, work)
}

// jobs returns the workers' side of a sweep.
func (s *Scenario) jobs(sweep Sweep) (*bus.Sweep, error) {
	variants, err := s.variants(sweep.Triggers)
	if err != nil {
		return nil, err
	}

	work := &bus.Sweep{
		Name:    s.file.Name,
		Count:   len(variants) * sweep.Seeds,
		Workers: cmp.Or(sweep.Workers, runtime.GOMAXPROCS(0)),
		Batch:   1,
	}
	if !s.IsMigration() {
		// Each worker gets at least four jobs, so that they all end at about the same time.
		work.Batch = max(min(jobSize/s.Size(), work.Count/4/work.Workers), 1)
	}

	work.Simulate = func(ctx context.Context, first, count int) ([]byte, error) {
		outcomes := make([]Outcome, count)
		runner := trialRunner{full: sweep.Full}

		for i := range outcomes {
			outcome := &outcomes[i]
			outcome.Variant = (first + i) / sweep.Seeds
			outcome.Seed = s.plan.Seed + int64((first+i)%sweep.Seeds)
			if err := runner.run(ctx, variants[outcome.Variant], outcome); err != nil {
				return nil, fmt.Errorf("seed %d: %w", outcome.Seed, err)
			}
		}

		var results bytes.Buffer
		err := gob.NewEncoder(&results).Encode(outcomes)
		return results.Bytes(), err
	}
	return work, nil
}

// variants returns the scenario under each entry of Sweep.Triggers.
func (s *Scenario) variants(triggers []string) ([]*Scenario, error) {
	if len(triggers) == 0 {
		return []*Scenario{s}, nil
	}

	variants := make([]*Scenario, len(triggers))
	for i, text := range triggers {
		variant, err := s.under(text)
		if err != nil {
			return nil, err
		}
		variants[i] = variant
	}
	return variants, nil
}

// UsesSeed reports whether another seed could give another result.
func (s *Scenario) UsesSeed() bool {
	isRandomTask := func(t plan.Task) bool { return t.IsRandom() }
	isRandomSource := func(s plan.Source) bool { return s.Record == nil || !s.Notifications.AreReliable() }

	return s.IsMigration() ||
		slices.ContainsFunc(s.plan.Tasks, isRandomTask) ||
		slices.ContainsFunc(s.plan.Sources, isRandomSource)
}

// AtSeed returns the same scenario under another seed.
func (s *Scenario) AtSeed(seed int64) *Scenario {
	other := *s
	other.file.Seed = &seed
	other.plan.Seed = seed
	return &other
}

// under returns the same scenario under other triggers.
func (s *Scenario) under(triggers string) (*Scenario, error) {
	d := &draft{file: s.file, result: *s}
	d.Document = config.Of(s.file.Name, &d.file)
	d.result.newTrigger = nil
	d.result.past = nil
	d.result.warnings = nil

	// Whether a source needs hindsight depends on the triggers.
	d.result.plan.Sources = slices.Clone(s.plan.Sources)
	for i := range d.result.plan.Sources {
		d.result.plan.Sources[i].Hindsight = false
	}
	if err := d.replaceTriggers([]string{triggers}); err != nil {
		return nil, err
	}
	d.result.file = d.file
	d.result.altered = true
	return &d.result, d.resolveTriggers()
}
