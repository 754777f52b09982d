package estate

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/estate/layers"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Books is the estate's part of the sink. It keeps both platforms' figures, the evidence, the costs and the layered
// domain, and publishes the results of the platform that owns each wave.
type Books struct {
	*Estate
	// sink is the scenario's own, which tallies the runs.
	sink   event.Step
	layers *layers.Store
	months []monthBook
}

type monthBook struct {
	// isNew says, by wave, whether the new platform owns it.
	isNew   []bool
	figures map[figureKey]payload.Figure
	// evidence is by wave.
	evidence []*payload.Evidence

	// spentCents is by domain. sharedCents belongs to no domain.
	spentCents  []float64
	sharedCents float64
}

type figureKey struct {
	night, wave, source int
	isNew               bool
}

// Sink wraps the scenario's own sink.
func (e *Estate) Sink(sink event.Step) *Books {
	b := &Books{Estate: e, sink: sink, layers: layers.NewStore(&e.Layers)}
	for range e.monthOf[e.lastNight()] + 1 {
		b.months = append(b.months, monthBook{
			isNew:      make([]bool, len(e.waves)),
			figures:    map[figureKey]payload.Figure{},
			evidence:   make([]*payload.Evidence, len(e.waves)),
			spentCents: make([]float64, len(e.Domains)),
		})
	}
	return b
}

func (b *Books) bookOf(night int) *monthBook { return &b.months[b.monthOf[night]] }

// Read answers the query of a layer's task.
func (b *Books) Read(q event.Query) (event.Answer, error) {
	view := b.layers.View(int(q.Output.Task), int(q.Output.Period))
	return event.Answer{Rows: event.Pack(view)}, nil
}

// Step is an event.Step.
func (b *Books) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	switch e.Kind {
	case event.Changed:
		return out, b.land(e)
	case event.Cutover:
		return b.followCutover(e, out)
	case event.Done:
		return b.commit(e, out)
	}
	return b.sink(e, out)
}

func (b *Books) land(e *event.Event) error {
	source, err := event.Open[payload.Source](e.Body.(*event.Change).Changes)
	if err != nil {
		return err
	}
	b.layers.Land(e.Period, source)
	return nil
}

func (b *Books) followCutover(e *event.Event, out []event.Event) ([]event.Event, error) {
	step, err := event.Open[payload.Step](*e.Body.(*event.Rows))
	if err != nil {
		return out, err
	}

	switch step.Action {
	case payload.Open:
		b.months[step.Month].isNew = step.New
	case payload.Close:
		out = append(out, publication(event.MonthClosed, e, b.closeMonth(step.Month)))
	}
	return out, nil
}

func publication[T any](kind event.Kind, cause *event.Event, content *T) event.Event {
	return event.Event{Kind: kind, At: cause.At, Period: cause.Period, Body: new(event.Pack(content))}
}

// commit stores what a task has written. The scenario's sink tells the orchestrator, and the estate adds its payload.
func (b *Books) commit(done *event.Event, out []event.Event) ([]event.Event, error) {
	kind := b.KindOf(done.Of)
	if kind == payload.ReadFeeds || kind == payload.NewModel {
		return b.sink(done, out)
	}

	commit, published, err := b.store(done, done.Body.(*event.Write).Rows)
	if err != nil {
		return out, err
	}

	out, err = b.sink(done, append(out, published...))
	if err != nil {
		return out, err
	}
	out[len(out)-1].Body.(*event.Commit).Rows = event.Pack(commit)
	return out, nil
}

// store keeps a task's rows. It returns what the orchestrator needs to know of them, and the events that publish them.
func (b *Books) store(done *event.Event, rows event.Rows) (*payload.Commit, []event.Event, error) {
	switch b.KindOf(done.Of) {
	case payload.NewBatch, payload.OldBatch:
		return b.storeBatch(done, rows)
	case payload.Reconcile:
		commit, err := b.storeEvidence(done.Period, rows)
		return commit, nil, err
	case payload.Business:
		commit, err := b.storeDay(done.Period, rows)
		return commit, nil, err
	default:
		return b.storeLayer(done, rows)
	}
}

// storeBatch publishes the waves that the batch's platform owns.
func (b *Books) storeBatch(done *event.Event, rows event.Rows) (*payload.Commit, []event.Event, error) {
	batch, err := event.Open[payload.Batch](rows)
	if err != nil {
		return nil, nil, err
	}
	isNew := done.Of == payload.NewBatch
	book := b.bookOf(done.Period)

	for _, part := range batch.Parts {
		key := figureKey{night: part.Night, wave: part.Wave, source: part.Source, isNew: isNew}
		b.bookOf(part.Night).figures[key] = part.Figure
	}
	for domain, seconds := range batch.SlotSeconds {
		book.spentCents[domain] += 100 * b.Cost.SlotHour * float64(seconds) / 3600
	}

	morning := &payload.Morning{New: isNew}
	for _, wave := range batch.Waves {
		if book.isNew[wave] == isNew {
			morning.Waves = append(morning.Waves, wave)
		}
	}

	commit := &payload.Commit{Behind: batch.Behind}
	if morning.Waves == nil {
		return commit, nil, nil
	}
	return commit, []event.Event{publication(event.Published, done, morning)}, nil
}

// storeEvidence keeps a month's first comparison that differs or, until there is one, its latest.
func (b *Books) storeEvidence(night int, rows event.Rows) (*payload.Commit, error) {
	evidence, err := event.Open[payload.Evidence](rows)
	if err != nil {
		return nil, err
	}

	book := b.bookOf(night)
	kept := book.evidence[evidence.Wave]
	if kept == nil || kept.Old == kept.New {
		book.evidence[evidence.Wave] = evidence
	}

	commit := &payload.Commit{Wave: evidence.Wave, Behind: evidence.Behind}
	for i, table := range evidence.Tables {
		if table.Old != table.New {
			commit.Tables = append(commit.Tables, b.waves[evidence.Wave].first+i)
		}
	}
	return commit, nil
}

// storeDay books the cost of a day's queries, and of copying tables back to the old database.
func (b *Books) storeDay(night int, rows event.Rows) (*payload.Commit, error) {
	day, err := event.Open[payload.Day](rows)
	if err != nil {
		return nil, err
	}

	book := b.bookOf(night)
	for _, q := range day.Queries {
		if !q.Refused {
			book.spentCents[q.Domain] += 100 * b.Cost.Terabyte * float64(q.Megabytes) / 1e6
		}
	}
	book.sharedCents += 100 * b.Cost.CopyBack * float64(len(day.CopiedBack))

	return &payload.Commit{Tables: day.Old, Downstream: day.CopiedBack, Views: day.Views}, nil
}

// storeLayer publishes an inventory after each pass of a night that is built twice.
func (b *Books) storeLayer(done *event.Event, rows event.Rows) (*payload.Commit, []event.Event, error) {
	model, err := event.Open[payload.Model](rows)
	if err != nil {
		return nil, nil, err
	}
	b.layers.Write(done.Period, model)

	commit := &payload.Commit{Held: model.Failure != "", Pass: model.Pass}
	if b.KindOf(done.Of) != payload.Mart || model.Pass == 0 {
		return commit, nil, nil
	}
	return commit, []event.Event{publication(event.Inventory, done, b.layers.Inventory(model.Pass))}, nil
}

// closeMonth returns what is published for a month.
func (b *Books) closeMonth(month int) *payload.Closing {
	book := &b.months[month]
	return &payload.Closing{
		Month:      month,
		Entries:    b.entries(book),
		Chargeback: b.chargeback(book),
		Evidence:   slices.Clone(book.evidence),
	}
}

// entries returns the owner's figure for each wave and, under PublishBoth, the other platform's too.
func (b *Books) entries(book *monthBook) []payload.Entry {
	sums := map[figureKey]payload.Figure{}
	for key, figure := range book.figures {
		whole := figureKey{wave: key.wave, isNew: key.isNew}
		sums[whole] = addFigures(sums[whole], figure)
	}

	var entries []payload.Entry
	for wave := range b.waves {
		for _, isNew := range []bool{false, true} {
			sum, ran := sums[figureKey{wave: wave, isNew: isNew}]
			isOwner := isNew == book.isNew[wave]
			if isOwner || (ran && b.PublishBoth) {
				entries = append(entries, payload.Entry{Wave: wave, New: isNew, Figure: sum})
			}
		}
	}
	return entries
}

// chargeback returns each domain's charge in cents, with its share of the shared costs. The running total is rounded,
// and not each charge, so that no cent is lost.
func (b *Books) chargeback(book *monthBook) []int64 {
	var (
		charges []int64
		exact   float64
		charged int64
	)
	for domain, spent := range book.spentCents {
		exact += spent + book.sharedCents*b.share(domain)
		rounded := int64(math.Round(exact))

		charges = append(charges, rounded-charged)
		charged = rounded
	}
	return charges
}
