package producer

import (
	"slices"
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/watermark"
)

// Read answers a query on some sources as they were at an instant. It changes
// nothing, so outside a sweep it may be called at any time, also beside Step.
func (p *Producer) Read(q event.Query) (event.Answer, error) {
	sources := p.sources[q.Source:][:1+q.Following]
	r := reading{source: &sources[0], at: q.At}
	r.answer.Highest = watermark.Beginning
	r.answer.Saw = r.memory.seen.Make(len(sources))[:0]

	// Only the water meters have rows, and they are a scenario's only source.
	if r.commits != nil {
		r.take = r.memory.takes.New()
		r.take.Batches = r.memory.batches.Make(1)[:0]
		r.answer.Rows = event.Pack(r.take)
	}

	for i := range sources {
		r.source = &sources[i]
		r.read(&q)
	}
	return r.answer, nil
}

// read adds what the current source holds to the answer.
func (r *reading) read(q *event.Query) {
	switch {
	case q.Ask == event.OnePeriod:
		r.whole(q.Period)
	case q.Ask == event.LaterPeriods:
		r.laterPeriods(int(q.Since))
	case r.take == nil:
		r.landedSince(event.Time(q.Since), q.Period)
	default:
		for period := range r.versions {
			r.stampedSince(q.Since, period)
		}
	}
}

type reading struct {
	*source
	at     event.Time
	answer event.Answer
	take   *meters.Take
}

// visible returns the versions of a period that have landed.
func (r *reading) visible(period int) []int32 {
	versions := r.versions[period]
	return versions[:sort.Search(len(versions), func(i int) bool { return r.arrivals[versions[i]].At > r.at })]
}

func (r *reading) saw(period, from, to int) {
	r.answer.Saw = append(r.answer.Saw, event.Seen{Source: r.id, Period: int32(period), From: int32(from), To: int32(to)})
}

func (r *reading) whole(period int) {
	visible := r.visible(period)
	r.saw(period, 0, len(visible))
	if r.take != nil {
		batch := meters.Batch{Period: period}
		if len(visible) > 0 {
			batch.Rows = r.commits[visible[len(visible)-1]].after
		}
		r.take.Batches = append(r.take.Batches, batch)
	}
}

func (r *reading) laterPeriods(first int) {
	for period := first; period < len(r.versions) && r.opens[period] <= r.at; period++ {
		if len(r.visible(period)) > 0 {
			r.whole(period)
			r.answer.Highest = max(r.answer.Highest, int64(period))
		}
	}
}

// landedSince is a cursor on a source of volumes, where a chunk's stamp is its
// landing: it takes the run's own period and each one that has had a chunk since.
func (r *reading) landedSince(since event.Time, own int) {
	periods := []int{own}
	first := sort.Search(len(r.arrivals), func(i int) bool { return r.arrivals[i].At >= since })
	for _, a := range r.arrivals[first:] {
		if a.At > r.at {
			break
		}
		periods = append(periods, int(a.Period))
		r.answer.Highest = max(r.answer.Highest, int64(a.At))
	}

	slices.Sort(periods)
	for _, period := range slices.Compact(periods) {
		r.whole(period)
	}
}

// stampedSince takes the rows of a period whose cursor is at or after since.
// A deleted row leaves no stamp, so the read covers no version before a delete.
func (r *reading) stampedSince(since watermark.Position, period int) {
	visible := r.visible(period)
	if len(visible) == 0 {
		return
	}
	var cursors [meters.MaxSubscribers]watermark.Position
	from := 0
	for version, index := range visible {
		c := &r.commits[index]
		first := int64(c.Stamp)
		if r.cursor == plan.Sequence {
			first = c.Sequence
		}
		for i, row := range c.Rows {
			cursors[row.Key] = first + int64(i)
		}
		if c.Op == meters.Delete || !watermark.Takes(since, first) {
			from = version + 1
		}
	}
	batch := meters.Batch{Period: period}
	for _, row := range r.commits[visible[len(visible)-1]].after {
		if cursor := cursors[row.Key]; watermark.Takes(since, cursor) {
			batch.Rows, r.answer.Highest = append(batch.Rows, row), max(r.answer.Highest, cursor)
		}
	}
	if since == watermark.Beginning {
		from = 0
	}
	r.saw(period, from, len(visible))
	if len(batch.Rows) > 0 {
		r.take.Batches = append(r.take.Batches, batch)
	}
}
