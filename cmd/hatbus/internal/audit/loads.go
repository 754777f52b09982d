package audit

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Loads says which periods a run loads, where that is not what its record suggests.
type Loads struct {
	Covers Covers
	// Lag is how many periods further back the run's own lie, and Lookback how many before those it loads as well.
	Lag      int
	Lookback int
}

// Covers names the date of one of Airflow's runs by which its tasks go.
type Covers string

// The values of Covers.
const (
	// ByRecord takes a run's asset events, or else its data interval, or else its tick.
	ByRecord Covers = ""
	// ByTick takes the last period that had ended at the tick.
	ByTick Covers = "ended"
	// ByDS takes the period of the logical date, as the template {{ ds }} writes it.
	ByDS Covers = "ds"
)

// holding returns the period that holds an instant, after the lag.
func (l Loads) holding(in *calendar.Calendar, at calendar.Time) int {
	return in.LatestEnded(at, l.Lag-1)
}

// endedAt returns the last period that has ended at an instant, after the lag.
func (l Loads) endedAt(in *calendar.Calendar, at calendar.Time) int {
	return in.LatestEnded(at, l.Lag)
}

// endedIn returns the periods that end within an interval. If none does, it returns the one in which the interval lies.
func (l Loads) endedIn(in *calendar.Calendar, start, end calendar.Time) []int {
	first := l.endedAt(in, start) + 1
	last := l.endedAt(in, end)
	if first > last {
		return []int{l.holding(in, start)}
	}
	return periodsFrom(first, last)
}

// withLookback takes periods that are in order.
func (l Loads) withLookback(periods []int) []int {
	return append(periodsFrom(periods[0]-l.Lookback, periods[0]-1), periods...)
}

func periodsFrom(first, last int) []int {
	var periods []int
	for period := first; period <= last; period++ {
		periods = append(periods, period)
	}
	return periods
}

// describe adds the lag and the look-back to words such as "the day that its line names".
func (l Loads) describe(basis, noun string) string {
	switch {
	case l.Lag > 0:
		basis += fmt.Sprintf(", less %s", words.Count(l.Lag, noun))
	case l.Lag < 0:
		basis += fmt.Sprintf(", plus %s", words.Count(-l.Lag, noun))
	}

	if l.Lookback > 0 {
		basis += fmt.Sprintf(", and for %s before that", words.Count(l.Lookback, noun))
	}
	return basis
}
