package producer

// This file answers the reads of sources that have only volumes.

import (
	"slices"
	"sort"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/pipeline/watermark"
)

// landings is a source's arrivals that have been handed to the clock. The last of them may still lie in the future.
type landings struct {
	// Log lists them in order of time.
	Log []landing
	// Versions holds, for each period, when each version of a chunk landed.
	Versions byperiod.Table[[]event.Time]
	// Oldest is the first period that has not expired.
	Oldest int
}

type landing struct {
	At     event.Time
	Period int32
	// Latest is the highest period of this landing and of all before it.
	Latest int32
}

func (l *landings) add(a *plan.Arrival) {
	period := int(a.Period)
	added := landing{At: a.At, Period: a.Period, Latest: a.Period}
	if len(l.Log) > 0 {
		added.Latest = max(added.Latest, l.Log[len(l.Log)-1].Latest)
	}
	l.Log = append(l.Log, added)

	if a.Chunk > 0 && period >= l.Oldest {
		l.Versions.ExtendBack(period)
		l.Versions.Extend(period + 1)
		versions := l.Versions.At(period, 0)
		*versions = append(*versions, a.At)
	}
}

func (l *landings) dropBefore(first int) {
	l.Oldest = first
	l.Versions.DropBefore(first)
	for len(l.Log) > 0 && int(l.Log[0].Latest) < first {
		l.Log = l.Log[1:]
	}
}

// versionsAt counts the versions of a period that have landed by an instant.
func (l *landings) versionsAt(period int, at event.Time) int {
	if !l.Versions.Has(period) {
		return 0
	}

	versions := *l.Versions.At(period, 0)
	return sort.Search(len(versions), func(i int) bool { return versions[i] > at })
}

// logAt returns the part of the log that has landed by an instant.
func (l *landings) logAt(at event.Time) []landing {
	return l.Log[:sort.Search(len(l.Log), func(i int) bool { return l.Log[i].At > at })]
}

// Read answers a query on some sources as they were at an instant. Asking again gives the same answer.
func (p *Producer) Read(q event.Query) (event.Answer, error) {
	if p.rows != nil {
		return p.rows.Read(q), nil
	}

	count := 1 + int(q.Following)
	answer := event.Answer{Highest: watermark.Beginning, Saw: p.seen.Make(count)[:0]}

	for i := range count {
		s := &p.sources[int(q.Source)+i]
		switch q.Ask {
		case event.OnePeriod:
			for period := range byperiod.Each(q.Earlier.Items(), q.Period) {
				s.readPeriod(period, q.At, &answer)
			}
		case event.LaterPeriods:
			s.readLaterPeriods(int(q.Since), q.At, &answer)
		default:
			s.readByCursor(&q, &answer)
		}
	}
	return answer, nil
}

// readPeriod adds all that a period holds, even if that is nothing.
func (s *source) readPeriod(period int, at event.Time, answer *event.Answer) {
	versions := s.state.Landed.versionsAt(period, at)
	answer.Saw = append(answer.Saw, event.Seen{Source: s.id, Period: int32(period), To: int32(versions)})
}

// readLaterPeriods adds each period from first on that holds something.
func (s *source) readLaterPeriods(first int, at event.Time, answer *event.Answer) {
	landed := &s.state.Landed
	log := landed.logAt(at)
	if len(log) == 0 {
		return
	}

	latest := int(log[len(log)-1].Latest)
	for period := max(first, landed.Versions.First); period <= latest; period++ {
		if landed.versionsAt(period, at) > 0 {
			s.readPeriod(period, at, answer)
			answer.Highest = max(answer.Highest, int64(period))
		}
	}
}

// readByCursor follows the time of landing, which is the only stamp that a chunk of volumes has.
// It adds the run's own periods, and each one that has had an arrival since the cursor.
func (s *source) readByCursor(q *event.Query, answer *event.Answer) {
	log := s.state.Landed.logAt(q.At)
	first := sort.Search(len(log), func(i int) bool { return log[i].At >= event.Time(q.Since) })

	periods := append([]int{q.Period}, q.Earlier.Items()...)
	for _, arrival := range log[first:] {
		periods = append(periods, int(arrival.Period))
		answer.Highest = max(answer.Highest, int64(arrival.At))
	}

	slices.Sort(periods)
	for _, period := range slices.Compact(periods) {
		s.readPeriod(period, q.At, answer)
	}
}
