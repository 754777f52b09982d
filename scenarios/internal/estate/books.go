package estate

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/scenarios/internal/estate/layers"
	"github.com/hatbus/hatbus/scenarios/internal/estate/payload"
)

// Books is the sink's part: the evidence, both platforms' results, the costs and the small domain. It publishes the owner's results.
type Books struct {
	*Estate
	graph  event.Step
	layers *layers.Store
	// ledger is by month.
	ledger []monthBook
}

type monthBook struct {
	// isNew says which waves the new platform owns.
	isNew   []bool
	figures map[figureKey]payload.Figure
	// evidence is by wave.
	evidence []*payload.Evidence
	// spent is by domain, and shared belongs to none. Both are in cents.
	spent  []float64
	shared float64
}

type figureKey struct {
	night, wave, source int
	isNew               bool
}

// Sink wraps the scenario's own, which tallies the new batch's runs.
func (e *Estate) Sink(graph event.Step) *Books {
	b := &Books{Estate: e, graph: graph, layers: layers.NewStore(&e.Layers), ledger: make([]monthBook, e.months[len(e.months)-1]+1)}
	for i := range b.ledger {
		b.ledger[i] = monthBook{make([]bool, len(e.waves)), map[figureKey]payload.Figure{}, make([]*payload.Evidence, len(e.waves)), make([]float64, len(e.Domains)), 0}
	}
	return b
}

// Read answers a layer's task.
func (b *Books) Read(q event.Query) (event.Answer, error) {
	return event.Answer{Rows: event.Pack(b.layers.View(int(q.Output.Task), int(q.Output.Period)))}, nil
}

// Step is an event.Step.
func (b *Books) Step(e *event.Event, out []event.Event) ([]event.Event, error) {
	switch e.Kind {
	case event.Changed:
		source, err := event.Open[payload.Source](e.Body.(*event.Change).Changes)
		if err == nil {
			b.layers.Land(e.Period, source)
		}
		return out, err
	case event.Cutover:
		step, err := event.Open[payload.Step](*e.Body.(*event.Rows))
		if err == nil && step.Action == payload.Open {
			b.ledger[step.Month].isNew = step.New
		} else if err == nil && step.Action == payload.Close {
			out = append(out, publication(event.MonthClosed, e, b.close(step.Month)))
		}
		return out, err
	case event.Done:
		write, commit := e.Body.(*event.Write), &payload.Commit{}
		out, err := b.keep(e, write.Rows, commit, out)
		if err != nil || e.Of != payload.NewBatch {
			return append(out, event.Event{Kind: event.Committed, At: e.At, Period: e.Period, Of: e.Of, Body: &event.Commit{Attempt: write.Attempt, Began: write.Began, Rows: event.Pack(commit)}}), err
		}
		own := len(out)
		out, err = b.graph(e, out)
		for _, next := range out[own:] {
			if next.Kind == event.Committed {
				next.Body.(*event.Commit).Rows = event.Pack(commit)
			}
		}
		return out, err
	}
	return b.graph(e, out)
}

func publication[T any](kind event.Kind, cause *event.Event, content *T) event.Event {
	return event.Event{Kind: kind, At: cause.At, Period: cause.Period, Body: new(event.Pack(content))}
}

// keep stores what a task has written, and fills in what the orchestrator needs of it.
func (b *Books) keep(e *event.Event, rows event.Rows, commit *payload.Commit, out []event.Event) ([]event.Event, error) {
	switch book := &b.ledger[b.months[e.Period]]; e.Of {
	case payload.NewBatch, payload.OldBatch:
		return with(rows, func(batch *payload.Batch) []event.Event {
			owned := &payload.Morning{New: e.Of == payload.NewBatch}
			commit.Behind = batch.Behind
			for _, p := range batch.Parts {
				b.ledger[b.months[p.Night]].figures[figureKey{p.Night, p.Wave, p.Source, owned.New}] = p.Figure
			}
			for _, wave := range batch.Waves {
				if book.isNew[wave] == owned.New {
					owned.Waves = append(owned.Waves, wave)
				}
			}
			for domain, seconds := range batch.SlotSeconds {
				book.spent[domain] += 100 * b.Cost.SlotHour * float64(seconds) / 3600
			}
			if owned.Waves == nil {
				return out
			}
			return append(out, publication(event.Published, e, owned))
		})
	case payload.Reconcile:
		return with(rows, func(evidence *payload.Evidence) []event.Event {
			if kept := book.evidence[evidence.Wave]; kept == nil || !kept.Differ() {
				book.evidence[evidence.Wave] = evidence
			}
			commit.Wave, commit.Behind = evidence.Wave, evidence.Behind
			for place, table := range evidence.Tables {
				if table.Differ() {
					commit.Tables = append(commit.Tables, b.waves[evidence.Wave].first+place)
				}
			}
			return out
		})
	case payload.Business:
		return with(rows, func(day *payload.Day) []event.Event {
			for _, q := range day.Queries {
				if !q.Refused {
					book.spent[q.Domain] += 100 * b.Cost.Terabyte * float64(q.Megabytes) / 1e6
				}
			}
			book.shared += 100 * b.Cost.CopyBack * float64(len(day.CopiedBack))
			commit.Tables = day.Old
			commit.Downstream = day.CopiedBack
			commit.Views = day.Views
			return out
		})
	}
	return with(rows, func(model *payload.Model) []event.Event {
		b.layers.Write(e.Period, model)
		if commit.Held, commit.Pass = model.Failure != "", model.Pass; e.Of != payload.Mart || model.Pass == 0 {
			return out
		}
		return append(out, publication(event.Inventory, e, b.layers.Inventory(model.Pass)))
	})
}

// close publishes a month. Shared costs go by the domains' shares, and each charge is rounded so that no cent is lost.
func (b *Books) close(month int) *payload.Closing {
	book, closing := &b.ledger[month], &payload.Closing{Month: month, Evidence: slices.Clone(b.ledger[month].evidence)}
	sums := map[figureKey]payload.Figure{}
	for key, figure := range book.figures {
		key.night, key.source = 0, 0
		sums[key] = sums[key].Plus(figure)
	}
	for wave := range b.waves {
		for _, isNew := range []bool{false, true} {
			if sum, ran := sums[figureKey{wave: wave, isNew: isNew}]; isNew == book.isNew[wave] || ran && b.PublishBoth {
				closing.Entries = append(closing.Entries, payload.Entry{Wave: wave, New: isNew, Figure: sum})
			}
		}
	}
	exact, charged := 0.0, int64(0)
	for domain, spent := range book.spent {
		exact += spent + book.shared*b.share(domain)
		closing.Chargeback, charged = append(closing.Chargeback, int64(math.Round(exact))-charged), int64(math.Round(exact))
	}
	return closing
}

func with[T any](rows event.Rows, use func(*T) []event.Event) ([]event.Event, error) {
	content, err := event.Open[T](rows)
	if err != nil {
		return nil, err
	}
	return use(content), nil
}
