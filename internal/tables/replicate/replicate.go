package replicate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hatbus/hatbus/internal/tables/engine"
	"github.com/hatbus/hatbus/internal/tables/registry"
)

// MaxTables is how many tables one Sync may have.
const MaxTables = 10_000

// Carrier runs a producer and a consumer, and gives the consumer the producer's bytes once and in order, or else an
// error.
type Carrier interface {
	Carry(ctx context.Context, produce func(context.Context, io.Writer) error,
		consume func(context.Context, io.Reader) error) error
}

// Sync is some tables that commit together.
type Sync struct {
	// Source and Target are locations.
	Source string
	Target string
	Tables []engine.Settings
	// Verify compares the target with the source's snapshot after the first round.
	Verify  bool
	Carrier Carrier

	// Progress is told how many rows of a round have been read. Notify is given a sentence for the user.
	Progress func(rows int)
	Notify   func(sentence string)

	// These are nil until a round needs them, and again after one has failed.
	source engine.Source
	target engine.Target
	// reached says that both ends have been connected to, at some time. loaded says that a round has committed.
	reached bool
	loaded  bool
}

// Close ends the connections, and lets other syncs at the tables.
func (s *Sync) Close() {
	s.closeSource()
	if s.target != nil {
		s.target.Close()
	}
	s.target = nil
}

func (s *Sync) closeSource() {
	if s.source != nil {
		s.source.Close()
	}
	s.source = nil
}

// Round loads what has changed, in one transaction of the target.
func (s *Sync) Round(ctx context.Context) (*Result, error) {
	const attempts = 3

	reread := ""
	for attempt := 1; ; attempt++ {
		result, err := s.round(ctx, reread)
		if err == nil {
			s.loaded = true
			return result, nil
		}

		s.Close()
		cause, mayHelp := errors.AsType[*engine.RereadError](err)
		if !mayHelp || attempt == attempts {
			return nil, err
		}
		reread = cause.Reason
	}
}

// round makes one attempt. If reread is not empty, it says why every row is to be read.
func (s *Sync) round(ctx context.Context, reread string) (*Result, error) {
	started := time.Now()
	plans, err := s.describe(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.inspect(ctx, plans); err != nil {
		return nil, err
	}
	r, err := s.decide(plans, reread)
	if err != nil {
		return nil, err
	}

	// A kill may have come between the last commit and the removal of the slots that it left.
	for _, plan := range plans {
		if plan.Target.Saved != nil {
			if _, err := s.release(ctx, plan.Target.Saved.FormerSlot); err != nil {
				return nil, err
			}
		}
	}

	err = s.load(ctx, r)
	if errors.Is(err, engine.ErrUncertain) {
		return nil, err
	}
	if err != nil {
		return nil, errors.Join(err, s.source.Abandon(context.WithoutCancel(ctx)))
	}

	if s.verifies() {
		if err := s.verify(ctx, r); err != nil {
			return nil, err
		}
	}
	if err := s.finish(ctx, r); err != nil {
		return nil, fmt.Errorf("the rows were loaded, but: %w", err)
	}
	r.result.Seconds = time.Since(started).Seconds()
	return r.result, nil
}

func (s *Sync) verifies() bool { return s.Verify && !s.loaded }

// round is what has been decided for one round. Each list has an entry for each table.
type round struct {
	plans []engine.Plan
	// states are to be saved, once the source has given them their positions.
	states []engine.State
	result *Result
}

func (s *Sync) openSource(ctx context.Context) error {
	if s.source != nil {
		return nil
	}
	var err error
	s.source, err = registry.OpenSource(ctx, s.Source, s.Notify)
	return err
}

// describe asks the source about its tables. The target is opened only afterwards, so that a refusal by the source
// leaves no trace there.
func (s *Sync) describe(ctx context.Context) ([]engine.Plan, error) {
	if err := s.openSource(ctx); err != nil {
		return nil, err
	}
	if err := s.checkMethods(); err != nil {
		return nil, err
	}
	descriptions, err := s.source.Describe(ctx, s.Tables)
	if err != nil {
		return nil, err
	}

	plans := make([]engine.Plan, len(s.Tables))
	for i, settings := range s.Tables {
		settings.Resync = settings.Resync && !s.loaded
		plans[i] = engine.Plan{Settings: settings, Source: descriptions[i]}
	}
	return plans, nil
}

func (s *Sync) checkMethods() error {
	first := s.Tables[0]
	byLog := first.Method == engine.Log
	for _, other := range s.Tables {
		if byLog != (other.Method == engine.Log) {
			return fmt.Errorf("%s and %s cannot commit together, since only one of them follows the log",
				first.Table, other.Table)
		}
	}
	if _, hasLog := s.source.(engine.ChangeFeed); byLog && !hasLog {
		return fmt.Errorf("this source has no log to follow: use %s or %s",
			first.With("method", "watermark"), first.With("method", "full"))
	}
	return nil
}

// inspect sets the Target of each plan.
func (s *Sync) inspect(ctx context.Context, plans []engine.Plan) error {
	if s.target == nil {
		var err error
		s.target, err = registry.OpenTarget(ctx, s.Target)
		if err != nil {
			return err
		}
		s.reached = true
	}
	sameDatabase := s.source.Identity() == s.target.Identity()
	if sameDatabase && s.target.Identity().SingleWriter {
		return errors.New("the source and the target are one file: name another file as the target")
	}

	destinations, err := s.target.Inspect(ctx, plans)
	if err != nil {
		return err
	}
	written := map[string]bool{}
	for i, destination := range destinations {
		plans[i].Target = destination
		written[destination.Relation.SQL()] = true
	}
	for _, plan := range plans {
		if sameDatabase && written[plan.Source.Relation.SQL()] {
			return fmt.Errorf("%s would be both a source and a target: name another with %s or %s",
				plan.Source.Relation, plan.Settings.Name("target-table"), plan.Settings.Name("target-schema"))
		}
	}
	return nil
}

// load moves the rows, and commits them.
func (s *Sync) load(ctx context.Context, r *round) error {
	if err := s.survey(ctx, r.plans); err != nil {
		return err
	}
	if err := s.source.Begin(ctx, slices.Clone(r.plans), s.verifies()); err != nil {
		return err
	}

	tables := r.result.Tables
	outcomes, err := s.carry(ctx, r.plans, func(ctx context.Context, to *engine.Writer) ([]engine.State, error) {
		progress, err := s.source.Read(ctx, to)
		for i, table := range progress {
			r.states[i].Position = table.Position
			r.states[i].Pending = table.Pending
			tables[i].Read = to.Counted(i)
			tables[i].Notes = append(tables[i].Notes, table.Notes...)
		}
		return r.states, err
	})

	for i, outcome := range outcomes {
		tables[i].Written = outcome.Written
		tables[i].Deleted = outcome.Deleted
		tables[i].Notes = append(tables[i].Notes, outcome.Notes...)
	}
	return err
}

func (s *Sync) survey(ctx context.Context, plans []engine.Plan) error {
	surveyor, ok := s.source.(engine.Surveyor)
	if !ok {
		return nil
	}
	for i := range plans {
		if !plans[i].Target.NeedsSurvey {
			continue
		}
		var err error
		plans[i].Source.Columns, err = surveyor.Survey(ctx, i)
		if err != nil {
			return err
		}
	}
	return nil
}

// carry sends the frames that read writes, and then the states that it returns, to the target. That commits them.
func (s *Sync) carry(
	ctx context.Context, plans []engine.Plan, read func(context.Context, *engine.Writer) ([]engine.State, error),
) ([]engine.Outcome, error) {
	produce := func(ctx context.Context, to io.Writer) error {
		frames := engine.NewWriter(to, len(plans), s.Progress)
		states, err := read(ctx, frames)
		if err != nil {
			return err
		}
		return frames.Finish(states)
	}

	var outcomes []engine.Outcome
	consume := func(ctx context.Context, from io.Reader) error {
		frames := engine.NewReader(from)
		if err := s.target.Stage(ctx, slices.Clone(plans), frames); err != nil {
			return err
		}
		var err error
		outcomes, err = s.target.Apply(ctx)
		if err != nil {
			return err
		}
		return s.target.Commit(ctx, frames.States())
	}

	err := s.Carrier.Carry(ctx, produce, consume)
	return outcomes, err
}

// finish tells the source that the target has committed.
func (s *Sync) finish(ctx context.Context, r *round) error {
	if err := s.source.End(ctx); err != nil {
		return err
	}
	for _, state := range r.states {
		if _, err := s.release(ctx, state.FormerSlot); err != nil {
			return err
		}
	}

	slot := r.plans[0].Slot
	if slot == "" {
		return nil
	}
	retained, err := s.source.(engine.ChangeFeed).Retained(ctx, slot)
	r.result.Slot = &Slot{Name: slot, RetainedBytes: retained}
	return err
}
