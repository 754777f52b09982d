package meters

import (
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/keyed"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/watermark"
)

// source is the producer's part. Each commit is also an arrival: an insert is a new chunk, and an update or a delete
// rewrites its period's first chunk.
type source struct {
	memory *Memory
	ingest *plan.Ingest
	// commits, arrivals and changes run side by side, in order of time.
	commits  []commit
	arrivals []plan.Arrival
	changes  []event.Change
	periods  []sourcePeriod
}

// sourcePeriod is one period at the source.
type sourcePeriod struct {
	// commits holds its commits, in order of time.
	commits  []*commit
	chunks   int32
	rewrites int32
	// firstChunkRows is the size of its first chunk, as the rewrites so far leave it.
	firstChunkRows int64
}

func newSource(p *plan.Plan, memory *Memory) *source {
	commits := drawCommits(p, memory)
	s := &source{
		memory:   memory,
		ingest:   &p.Ingest,
		commits:  commits,
		arrivals: memory.arrivals.Make(len(commits)),
		changes:  memory.changes.Make(len(commits)),
		periods:  memory.periods.Make(p.Calendar.Len()),
	}

	// Most periods have one or two commits.
	room := make([]*commit, 2*len(s.periods))
	for period := range s.periods {
		s.periods[period].commits = room[2*period : 2*period : 2*period+2]
	}

	for i := range commits {
		c := &commits[i]
		s.arrivals[i] = s.periods[c.period].apply(c)
		s.changes[i] = event.Change{Position: c.Position, Changes: event.Pack(&c.Transaction)}
	}
	return s
}

// apply takes in the period's next commit, and returns it as an arrival.
func (p *sourcePeriod) apply(c *commit) plan.Arrival {
	before := rowsAfter(p.commits)
	c.after = keyed.Apply(before, c.Batch(c.period).Keyed())
	p.commits = append(p.commits, c)

	arrival := plan.Arrival{At: c.at, Period: int32(c.period), Declared: p.commits[0].declared}
	if c.Op != Insert {
		p.rewrites++
		p.firstChunkRows += int64(len(c.after) - len(before))
		arrival.Chunk = 1
		arrival.Version = 1 + p.rewrites
		arrival.Rows = p.firstChunkRows
		return arrival
	}

	p.chunks++
	arrival.Chunk = p.chunks
	arrival.Version = 1
	arrival.Rows = int64(len(c.Rows))
	if p.firstChunkRows == 0 {
		p.firstChunkRows = arrival.Rows
	}
	return arrival
}

// rowsAfter returns a period's rows as its commits so far leave them.
func rowsAfter(commits []*commit) Rows {
	if len(commits) == 0 {
		return nil
	}
	return commits[len(commits)-1].after
}

func (s *source) Arrivals() []plan.Arrival { return s.arrivals }

func (s *source) Change(arrival int) *event.Change { return &s.changes[arrival] }

func (s *source) Read(q event.Query) event.Answer {
	r := reading{source: s, at: q.At, take: s.memory.takes.New()}
	r.take.Batches = s.memory.batches.Make(1)[:0]
	r.answer = event.Answer{Highest: watermark.Beginning, Saw: s.memory.seen.Make(1)[:0], Rows: event.Pack(r.take)}

	switch q.Ask {
	case event.OnePeriod:
		for period := range byperiod.Each(q.Earlier.Items(), q.Period) {
			r.readPeriod(period)
		}
	case event.LaterPeriods:
		r.readLaterPeriods(int(q.Since))
	default:
		for period := range s.periods {
			r.readByCursor(period, q.Since)
		}
		if s.ingest.HoldBack {
			r.holdBack()
		}
	}
	return r.answer
}

// reading is one read of the source, as it was at an instant.
type reading struct {
	source *source
	at     event.Time
	answer event.Answer
	take   *Take
}

// visible returns the commits of a period that the read can see.
func (r *reading) visible(period int) []*commit {
	commits := r.source.periods[period].commits
	return commits[:sort.Search(len(commits), func(i int) bool { return commits[i].at > r.at })]
}

func (r *reading) readPeriod(period int) {
	visible := r.visible(period)
	r.answer.Saw = append(r.answer.Saw, event.Seen{Period: int32(period), To: int32(len(visible))})
	r.take.Batches = append(r.take.Batches, Batch{Period: period, Rows: rowsAfter(visible)})
}

func (r *reading) readLaterPeriods(first int) {
	for period := first; period < len(r.source.periods); period++ {
		if len(r.visible(period)) > 0 {
			r.readPeriod(period)
			r.answer.Highest = int64(period)
		}
	}
}

// readByCursor takes the rows of a period whose cursor is at or after since.
func (r *reading) readByCursor(period int, since watermark.Position) {
	visible := r.visible(period)
	if len(visible) == 0 {
		return
	}

	// A deleted row leaves no stamp, so a read that follows a cursor covers no version up to a delete.
	// That is unless it also compares the keys.
	comparesKeys := r.source.ingest.Deletes
	if comparesKeys {
		r.take.Whole = append(r.take.Whole, Batch{Period: period, Rows: rowsAfter(visible)})
	}
	seen := event.Seen{Period: int32(period), To: int32(len(visible))}
	var cursors [MaxSubscribers]watermark.Position
	for version, c := range visible {
		first := r.firstCursor(c)
		for i, row := range c.Rows {
			cursors[row.Key] = first + int64(i)
		}

		isMissed := c.Op == Delete && !comparesKeys || !watermark.Takes(since, first)
		if isMissed && since != watermark.Beginning {
			seen.From = int32(version + 1)
		}
	}
	r.answer.Saw = append(r.answer.Saw, seen)

	batch := Batch{Period: period}
	for _, row := range rowsAfter(visible) {
		if cursor := cursors[row.Key]; watermark.Takes(since, cursor) {
			batch.Rows = append(batch.Rows, row)
			r.answer.Highest = max(r.answer.Highest, cursor)
		}
	}
	if len(batch.Rows) > 0 {
		r.take.Batches = append(r.take.Batches, batch)
	}
}

// holdBack keeps the position from passing a transaction that has stamped its rows, and has not committed yet.
func (r *reading) holdBack() {
	for i := range r.source.commits {
		if c := &r.source.commits[i]; c.Stamp <= r.at && r.at < c.at {
			r.answer.Highest = min(r.answer.Highest, r.firstCursor(c))
		}
	}
}

// firstCursor returns the cursor of a commit's first row. Each later row is one further on.
func (r *reading) firstCursor(c *commit) watermark.Position {
	if r.source.ingest.Cursor == plan.Sequence {
		return c.Sequence
	}
	return int64(c.Stamp)
}
