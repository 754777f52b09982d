package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
)

// Downtime is a time in which the scheduler starts nothing.
type Downtime struct {
	From string `yaml:"from" required:"true" doc:"Its first instant, such as 2026-03-10T00:00:00Z. A time with no offset is on the calendar's wall clock."`
	To   string `yaml:"to" required:"true" doc:"When the scheduler is back."`

	// Start and End are From and To resolved. End is not part of it, and is Never while a pause lasts.
	Start calendar.Time `yaml:"-"`
	End   calendar.Time `yaml:"-"`
}

// Catchup says which of the ticks that a schedule has missed still fire.
type Catchup string

// The values of Catchup.
const (
	AllTicks   Catchup = "all"
	LatestTick Catchup = "latest"
	NoTick     Catchup = "none"
)

// JoinDowntimes puts downtimes in order, and joins those that touch.
func JoinDowntimes(lists ...[]Downtime) (joined []Downtime) {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Downtime) int { return cmp.Compare(a.Start, b.Start) })

	for _, next := range all {
		if last := len(joined) - 1; last >= 0 && next.Start <= joined[last].End {
			joined[last].End = max(joined[last].End, next.End)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// UpAt returns the first instant, from t on, at which the scheduler is not down.
func (p *Plan) UpAt(t calendar.Time) calendar.Time {
	next := sort.Search(len(p.Downtimes), func(i int) bool { return p.Downtimes[i].End > t })
	if next < len(p.Downtimes) && p.Downtimes[next].Start <= t {
		return p.Downtimes[next].End
	}
	return t
}

// DownBetween returns for how long the scheduler is down between two instants.
func (p *Plan) DownBetween(from, to calendar.Time) (total calendar.Span) {
	for _, down := range p.Downtimes {
		total += max(min(to, down.End).Sub(max(from, down.Start)), 0)
	}
	return total
}

// CountLooks returns how many looks of a series lie from first to last, both included, and outside the downtimes.
func (p *Plan) CountLooks(looks calendar.Series, first, last calendar.Time) int64 {
	count := looks.Count(first, last)
	for _, down := range p.Downtimes {
		count -= looks.Count(max(first, down.Start), min(last, down.End-1))
	}
	return count
}
