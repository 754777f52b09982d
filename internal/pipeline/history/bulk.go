package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

const (
	// A batch is suspect from manyPeriods old periods on, or from fewPeriods if they are most of the history.
	manyPeriods, fewPeriods = 10, 3
	// From so many batches of a like size on, they are the way that the source delivers.
	routineBatches = 3
)

// landing is when the first line of a period arrived.
type landing struct {
	period int
	at     calendar.Time
}

// BulkCopy returns a warning if many old periods of a calendar first arrive together, or else "".
// A listing shows each file's last write, so a copy or a rewrite hides when the data really came.
func (h *History) BulkCopy(in *calendar.Calendar) string {
	old, periods := h.oldLandings(in)
	pause := calendar.Hour
	if in.Every() == calendar.Hourly {
		pause = 10 * calendar.Minute
	}
	batches := splitAtPauses(old, pause)
	slices.SortStableFunc(batches, func(a, b []landing) int { return len(b) - len(a) })
	if len(batches) == 0 {
		return ""
	}
	largest := batches[0]
	many := len(largest) >= manyPeriods || len(largest) >= fewPeriods && 2*len(largest) > periods
	routine := len(batches) >= routineBatches && 2*len(batches[routineBatches-1]) >= len(largest)
	if !many || routine {
		return ""
	}

	when := "at " + in.Clock(largest[0].at)
	if end := largest[len(largest)-1].at; end != largest[0].at {
		when = "between " + in.Clock(largest[0].at) + " and " + in.Clock(end)
	}
	byPeriod := func(a, b landing) int { return a.period - b.period }
	first, last := slices.MinFunc(largest, byPeriod).period, slices.MaxFunc(largest, byPeriod).period
	advice := "use a record of first arrivals, such as a listing with versions"
	if last+1 < in.Len() {
		advice = "leave them out with --from " + in.Label(last+1) + ", or " + advice
	}
	return fmt.Sprintf("the times look like a bulk copy, not like arrivals: %s from %s to %s first show %s: %s",
		words.Count(len(largest), "old "+string(in.Every())), in.Label(first), in.Label(last), when, advice)
}

// oldLandings returns, in order of time, the landings that came over a day and
// over a period after their period's end. It also counts the periods that have any line.
func (h *History) oldLandings(in *calendar.Calendar) (old []landing, periods int) {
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
		period := in.Index(label)
		if earlier, ok := byPeriod[period]; period >= 0 && period < in.Len() && (!ok || at < earlier) {
			byPeriod[period] = at
		}
	}
	for period, at := range byPeriod {
		if at > max(in.Start(period+1).Add(calendar.Day), in.Start(period+2)) {
			old = append(old, landing{period, at})
		}
	}
	slices.SortFunc(old, func(a, b landing) int { return cmp.Or(cmp.Compare(a.at, b.at), a.period-b.period) })
	return old, len(byPeriod)
}

func splitAtPauses(landings []landing, pause calendar.Span) (batches [][]landing) {
	start := 0
	for end := 1; end <= len(landings); end++ {
		if end == len(landings) || landings[end].at.Sub(landings[end-1].at) > pause {
			batches, start = append(batches, landings[start:end]), end
		}
	}
	return batches
}
