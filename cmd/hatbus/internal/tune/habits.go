package tune

import (
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/sink"
)

// habits is how a source behaves. Each list is sorted.
type habits struct {
	// length is the usual length of a period.
	length calendar.Span
	// landed is from each period's due time to its last chunk, and settled to its last rewrite.
	landed, settled []calendar.Span
	// gaps is from each arrival to its period's next.
	gaps   []calendar.Span
	chunks []int
}

var lengths = map[string]calendar.Span{"hour": calendar.Hour, "day": calendar.Day, "week": 7 * calendar.Day, "month": 30 * calendar.Day}

func observe(every string, periods []sink.Period) habits {
	h := habits{length: lengths[every]}
	for _, p := range periods {
		if p.Chunks == 0 {
			continue
		}
		h.landed, h.chunks = append(h.landed, p.LandedAt.Sub(p.DueAt)), append(h.chunks, p.Chunks)
		h.settled = append(h.settled, p.Arrivals[len(p.Arrivals)-1].Sub(p.DueAt))
		for i, at := range p.Arrivals[1:] {
			h.gaps = append(h.gaps, at.Sub(p.Arrivals[i]))
		}
	}
	slices.Sort(h.landed)
	slices.Sort(h.settled)
	slices.Sort(h.gaps)
	slices.Sort(h.chunks)
	return h
}

// percentile is by nearest rank, and zero for an empty list.
func percentile[T any](sorted []T, percent int) (value T) {
	if len(sorted) == 0 {
		return value
	}
	return sorted[max((len(sorted)*percent+99)/100-1, 0)]
}

// filling counts the periods at the end that may have had more to come when the record stopped:
// those not yet due, and those within the time by which 95% of periods were complete. The second
// kind is kept to a fifth of the periods, so that one old backfill does not use up the history.
func filling(every string, periods []sink.Period, recordedUntil calendar.Time) int {
	late := max(percentile(observe(every, periods).landed, 95), 0)
	undue, within := 0, 0
	for _, p := range periods {
		if p.DueAt > recordedUntil {
			undue++
		} else if p.DueAt.Add(late) >= recordedUntil {
			within++
		}
	}
	return undue + min(within, (len(periods)-undue+4)/5)
}

// change is a period from which the source behaves otherwise.
type change struct{ label, what string }

// changes finds where lateness, or the number of chunks, has at least doubled or halved and stayed so.
func changes(every string, periods []sink.Period) (found []change) {
	periods = slices.DeleteFunc(slices.Clone(periods), func(p sink.Period) bool { return p.Chunks == 0 })
	// All that lands within a twelfth of a period after the due time counts as on time.
	slack := float64(lengths[every] / 12)
	for _, trait := range []struct {
		measure func(sink.Period) float64
		tell    func(habits) string
	}{
		{func(p sink.Period) float64 { return max(float64(p.LandedAt.Sub(p.DueAt))/slack, 1) }, habits.lateness},
		{func(p sink.Period) float64 { return float64(p.Chunks) }, func(h habits) string { return fmt.Sprint(percentile(h.chunks, 50), " chunks") }},
	} {
		series := make([]float64, len(periods))
		for i, p := range periods {
			series[i] = math.Log2(trait.measure(p))
		}
		cuts := slices.Concat([]int{0}, steps(series, 2), []int{len(series)})
		for i := 1; i < len(cuts)-1; i++ {
			before, after := observe(every, periods[cuts[i-1]:cuts[i]]), observe(every, periods[cuts[i]:cuts[i+1]])
			found = append(found, change{periods[cuts[i]].Label, fmt.Sprintf("a typical period went from %s to %s", trait.tell(before), trait.tell(after))})
		}
	}
	return found
}

func (h habits) lateness() string {
	late := percentile(h.landed, 50)
	if late <= 0 {
		return "on time"
	}
	return late.Rough().String() + " late"
}

// steps returns the indexes at which the mean of a series moves by at least 1, by binary
// segmentation. A step needs five values on each side, and a t statistic of 6: so high,
// because the best of many cuts is tested and late periods come in streaks.
func steps(series []float64, depth int) []int {
	const least, sure = 5, 6
	n := float64(len(series))
	var total, squares, sum, best, shift float64
	for _, value := range series {
		total, squares = total+value, squares+value*value
	}
	cut := 0
	for i := 1; i <= len(series)-least; i++ {
		sum += series[i-1]
		k := float64(i)
		difference := (total-sum)/(n-k) - sum/k
		if explained := k * (n - k) / n * difference * difference; i >= least && explained > best {
			best, shift, cut = explained, difference, i
		}
	}
	if noise := (squares - total*total/n - best) / (n - 2); depth == 0 || cut == 0 || math.Abs(shift) < 1-1e-9 || best < sure*sure*noise {
		return nil
	}
	cuts := append(steps(series[:cut], depth-1), cut)
	for _, later := range steps(series[cut:], depth-1) {
		cuts = append(cuts, cut+later)
	}
	return cuts
}
