package producer

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/arena"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/meters"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/random"
)

// slowCommit is how long before the other rows of its period a late commit is
// stamped, and how long after them it commits.
const slowCommit = 5 * calendar.Minute

// commit is a transaction at the water-meter source.
type commit struct {
	meters.Transaction
	at     calendar.Time
	period int
	// after is the period's rows once the transaction is in.
	after meters.Rows
}

// readMeters plays the water-meter source. Each commit is also an arrival: an
// insert is a new chunk, and an update or a delete rewrites the period's first.
func readMeters(m *plan.Meters, in *calendar.Calendar, seed uint32, memory *arena.Arena) ([]plan.Arrival, []commit) {
	var (
		commits  = arena.Make[commit](memory, 2*in.Len())[:0]
		declared = make([]int32, in.Len())
		timing   = random.NewWord(seed + 11)
	)
	for period, rows := range meters.Generate(seed, m.Subscribers, in.Len(), memory) {
		load := load{Meters: m, calendar: in, period: period, step: period, commits: commits[len(commits):]}
		if timing.Float() < m.Late {
			load.step++
		}
		load.insert(rows, timing.Float() < m.Split)
		declared[period] = int32(len(load.commits))
		load.amend()
		commits = append(commits, load.commits...)
	}

	order := make([]*commit, len(commits))
	for i := range commits {
		order[i] = &commits[i]
	}
	slices.SortStableFunc(order, func(a, b *commit) int { return cmp.Compare(a.Stamp, b.Stamp) })
	sequence := int64(1)
	for _, c := range order {
		c.Sequence, sequence = sequence, sequence+int64(len(c.Rows))
	}
	slices.SortStableFunc(commits, func(a, b commit) int { return cmp.Compare(a.at, b.at) })

	type progress struct {
		rows             meters.Rows
		chunks, rewrites int32
		first            int64
	}
	periods, arrivals := arena.Make[progress](memory, in.Len()), arena.Make[plan.Arrival](memory, len(commits))
	for i := range commits {
		c := &commits[i]
		p := &periods[c.period]
		before := len(p.rows)
		p.rows = keyed.Apply(p.rows, c.Batch(c.period).Keyed())
		c.Position, c.after = int64(i+1), p.rows
		a := plan.Arrival{At: c.at, Period: int32(c.period), Declared: declared[c.period], Version: 1, Rows: int64(len(c.Rows))}
		if c.Op == meters.Insert {
			p.chunks++
			a.Chunk, p.first = p.chunks, cmp.Or(p.first, a.Rows)
		} else {
			p.rewrites++
			p.first += int64(len(p.rows) - before)
			a.Chunk, a.Version, a.Rows = 1, 1+p.rewrites, p.first
		}
		arrivals[i] = a
	}
	return arrivals, commits
}

// load builds the commits of one period.
type load struct {
	*plan.Meters
	calendar     *calendar.Calendar
	period, step int
	commits      []commit
}

// add notes a transaction that commits at at, and had stamped its rows by stamped.
func (l *load) add(op meters.Op, rows meters.Rows, stamped, at calendar.Time) {
	if len(rows) > 0 {
		stamp := stamped - calendar.Time(len(rows))
		l.commits = append(l.commits, commit{
			Transaction: meters.Transaction{Op: op, Period: l.Labels[l.period], Rows: rows, Stamp: stamp},
			at:          at, period: l.period,
		})
	}
}

// insert adds the period's chunks, with the accidents that befall rows on their way in.
func (l *load) insert(rows meters.Rows, split bool) {
	var late, slow meters.Rows
	for _, a := range l.Accidents {
		hit := within(rows, a)
		switch {
		case a.Kind == plan.Leave && l.period >= a.Index:
			rows = without(rows, hit)
		case l.period != a.Index:
		case a.Kind == plan.Blank, a.Kind == plan.Garbled, a.Kind == plan.Stray:
			spoil(hit, a.Kind)
		}
	}
	for _, a := range l.Accidents {
		switch hit := within(rows, a); {
		case l.period != a.Index:
		case a.Kind == plan.Late:
			rows, late = without(rows, hit), with(late, hit)
		case a.Kind == plan.LateCommit:
			rows, slow = without(rows, hit), with(slow, hit)
		}
	}
	first := l.calendar.Due(l.step)
	if split {
		l.add(meters.Insert, rows[:len(rows)/2], first, first)
		rows = rows[len(rows)/2:]
		l.step++
	}
	last, next := l.calendar.Due(l.step), l.calendar.Due(l.step+1)
	l.add(meters.Insert, rows, last, last)
	l.add(meters.Insert, slow, last.Add(-slowCommit), last.Add(slowCommit))
	l.add(meters.Insert, late, next, next)
}

// amend adds the corrections and deletions, in the order of their periods.
func (l *load) amend() {
	for _, a := range l.Accidents {
		if a.Kind != plan.Correction && a.Kind != plan.Deletion {
			continue
		}
		at := l.calendar.Due(a.Index)
		var held meters.Rows
		for i := range l.commits {
			if c := &l.commits[i]; c.at < at || c.at == at && c.Op != meters.Insert {
				held = keyed.Apply(held, c.Batch(l.period).Keyed())
			}
		}
		held = within(held, a)
		if a.Kind == plan.Deletion {
			l.add(meters.Delete, held, at, at)
			continue
		}
		for i := range l.commits {
			if c := &l.commits[i]; c.at < at {
				c.Rows = slices.Clone(c.Rows)
				spoil(within(c.Rows, a), a.Kind)
			}
		}
		l.add(meters.Update, held, at, at)
	}
}

// within returns the part of rows that an accident befalls.
func within(rows meters.Rows, a plan.Accident) meters.Rows {
	first, _ := keyed.Find(rows, a.First)
	end, _ := keyed.Find(rows, a.Last+1)
	return rows[first:end]
}

func with(rows, more meters.Rows) meters.Rows {
	return keyed.Apply(rows, meters.Batch{Rows: more}.Keyed())
}

func without(rows, less meters.Rows) meters.Rows {
	return keyed.Apply(rows, meters.Batch{Rows: less, Delete: true}.Keyed())
}

// spoil changes rows in place, so nothing may share them yet.
func spoil(rows meters.Rows, how plan.Mishap) {
	for i := range rows {
		switch value := &rows[i].Value; how {
		case plan.Blank:
			*value |= meters.Blank
		case plan.Garbled:
			*value |= meters.Garbled
		case plan.Stray:
			*value = value.In(meters.Stray)
		case plan.Correction:
			*value = value.In(value.Region().Next())
		}
	}
}
