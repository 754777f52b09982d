package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// A burst is suspect if it has manyPeriods, or if it has fewPeriods and those are most of the history.
	manyPeriods = 10
	fewPeriods  = 3
	// With routineBursts of a like size, bursts are how the source delivers.
	routineBursts = 3
)

// firstArrival is when the first line of a period arrived.
type firstArrival struct {
	period int
	at     calendar.Time
}

// burst holds first arrivals with no long pause between them, in order of time.
type burst []firstArrival

// BulkCopy returns a warning if many old periods of a calendar first arrive together, or else "".
// A listing shows each file's last write, so a copy or a rewrite hides when the data really came.
func (h *History) BulkCopy(periods *calendar.Calendar) string {
	pause := calendar.Hour
	if periods.Every().WithinDay() {
		pause = 10 * calendar.Minute
	}

	firsts := h.firstArrivals(periods)
	bursts := splitAtPauses(lateArrivals(firsts, periods), pause)
	if len(bursts) == 0 {
		return ""
	}
	slices.SortStableFunc(bursts, func(a, b burst) int { return len(b) - len(a) })

	size := len(bursts[0])
	isLarge := size >= manyPeriods || size >= fewPeriods && 2*size > len(firsts)
	isRoutine := len(bursts) >= routineBursts && 2*len(bursts[routineBursts-1]) >= size
	if !isLarge || isRoutine {
		return ""
	}
	return bursts[0].warning(periods)
}

// firstArrivals returns when the first line arrived, for each period that has any.
func (h *History) firstArrivals(periods *calendar.Calendar) map[int]calendar.Time {
	byLabel := map[calendar.Time]calendar.Time{}
	for i := range h.Lines {
		line := &h.Lines[i]
		if at, ok := byLabel[line.Period]; !ok || line.At < at {
			byLabel[line.Period] = line.At
		}
	}

	// Several labels share a period where the calendar's periods are longer than theirs.
	byPeriod := map[int]calendar.Time{}
	for label, at := range byLabel {
		period := periods.Index(label)
		if period < 0 || period >= periods.Len() || !periods.Holds(label) {
			continue
		}
		if earlier, ok := byPeriod[period]; !ok || at < earlier {
			byPeriod[period] = at
		}
	}
	return byPeriod
}

// lateArrivals returns, in order of time, the first arrivals that came over a day and over a period after their
// period's end.
func lateArrivals(firsts map[int]calendar.Time, periods *calendar.Calendar) []firstArrival {
	var late []firstArrival
	for period, at := range firsts {
		if at > max(periods.End(period).Add(calendar.Day), periods.End(period+1)) {
			late = append(late, firstArrival{period: period, at: at})
		}
	}

	slices.SortFunc(late, func(a, b firstArrival) int { return cmp.Or(cmp.Compare(a.at, b.at), a.period-b.period) })
	return late
}

func splitAtPauses(arrivals []firstArrival, pause calendar.Span) []burst {
	var bursts []burst
	start := 0
	for end := 1; end <= len(arrivals); end++ {
		if end == len(arrivals) || arrivals[end].at.Sub(arrivals[end-1].at) > pause {
			bursts = append(bursts, arrivals[start:end])
			start = end
		}
	}
	return bursts
}

func (b burst) warning(periods *calendar.Calendar) string {
	start := b[0].at
	end := b[len(b)-1].at
	when := "at " + periods.Clock(start)
	if end != start {
		when = "between " + periods.Clock(start) + " and " + periods.Clock(end)
	}

	byPeriod := func(a, b firstArrival) int { return a.period - b.period }
	first := slices.MinFunc(b, byPeriod).period
	last := slices.MaxFunc(b, byPeriod).period

	advice := "use a record of first arrivals, such as a listing with versions"
	if last+1 < periods.Len() {
		advice = "leave them out with --from " + periods.Label(last+1) + ", or " + advice
	}
	return fmt.Sprintf("the times look like a bulk copy, not like arrivals: %s from %s to %s first show %s: %s",
		words.Count(len(b), "old "+periods.Every().Noun()), periods.Label(first), periods.Label(last), when, advice)
}
