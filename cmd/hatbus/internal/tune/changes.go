package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// change is a period from which the source behaves otherwise.
type change struct {
	label, what string
	// every is the length of period that suits the source from then on, if the calendar's does not.
	every string
}

// delivery is a period that has data.
type delivery struct {
	sink.Period
	// gap counts the periods since the delivery before it. It is 1 if there is none between them.
	gap int
}

// trait is something about a source that may change.
type trait struct {
	measure func(delivery) float64
	// describe says how the deliveries after a change differ from those before.
	describe func(every string, before, after []delivery) change
}

// changes finds where lateness, the number of chunks, or the time between deliveries has at least doubled or halved
// and stayed so.
func changes(every string, periods []sink.Period) (found []change) {
	var deliveries []delivery
	previous := -1
	for i, p := range periods {
		if p.Chunks > 0 {
			deliveries = append(deliveries, delivery{Period: p, gap: i - previous})
			previous = i
		}
	}

	// All that lands within a twelfth of a period after the due time counts as on time.
	slack := float64(lengths[every] / 12)
	traits := []trait{
		{
			measure:  func(d delivery) float64 { return max(float64(d.LandedAt.Sub(d.DueAt))/slack, 1) },
			describe: describeLateness,
		},
		{measure: func(d delivery) float64 { return float64(d.Chunks) }, describe: describeChunks},
		{measure: func(d delivery) float64 { return float64(d.gap) }, describe: describeCadence},
	}

	for _, t := range traits {
		series := make([]float64, len(deliveries))
		for i, d := range deliveries {
			series[i] = math.Log2(t.measure(d))
		}

		cuts := slices.Concat([]int{0}, steps(series, 2), []int{len(series)})
		for i := 1; i < len(cuts)-1; i++ {
			c := t.describe(every, deliveries[cuts[i-1]:cuts[i]], deliveries[cuts[i]:cuts[i+1]])
			c.label = deliveries[cuts[i]].Label
			if i < len(cuts)-2 {
				// A later change has undone this one.
				c.every = ""
			}
			found = append(found, c)
		}
	}
	return found
}

func median[T cmp.Ordered](deliveries []delivery, value func(delivery) T) T {
	values := make([]T, len(deliveries))
	for i, d := range deliveries {
		values[i] = value(d)
	}
	slices.Sort(values)
	return percentile(values, 50)
}

func describeLateness(_ string, before, after []delivery) change {
	lateness := func(deliveries []delivery) string {
		late := median(deliveries, func(d delivery) calendar.Span { return d.LandedAt.Sub(d.DueAt) })
		if late <= 0 {
			return "on time"
		}
		return late.Rough().String() + " late"
	}
	return change{what: fmt.Sprintf("a typical period went from %s to %s", lateness(before), lateness(after))}
}

func describeChunks(_ string, before, after []delivery) change {
	chunks := func(deliveries []delivery) string {
		return words.Count(median(deliveries, func(d delivery) int { return d.Chunks }), "chunk")
	}
	return change{what: fmt.Sprintf("a typical period went from %s to %s", chunks(before), chunks(after))}
}

func describeCadence(every string, before, after []delivery) change {
	gapOf := func(d delivery) int { return d.gap }
	cadence := func(deliveries []delivery) string {
		if gap := median(deliveries, gapOf); gap > 1 {
			return "every " + words.Count(gap, every)
		}
		return "every " + every
	}
	c := change{what: fmt.Sprintf("its cadence went from a delivery %s to one %s", cadence(before), cadence(after))}

	// Months differ in length, so a tenth either way still counts.
	between := lengths[every] * calendar.Span(median(after, gapOf))
	for name, length := range lengths {
		if name != every && 10*between >= 9*length && 10*between <= 11*length {
			c.every = name
		}
	}
	return c
}

// steps returns the indexes at which the mean of a series moves by at least 1, by binary segmentation.
func steps(series []float64, depth int) []int {
	if depth == 0 {
		return nil
	}
	cut, found := bestStep(series)
	if !found {
		return nil
	}

	cuts := append(steps(series[:cut], depth-1), cut)
	for _, later := range steps(series[cut:], depth-1) {
		cuts = append(cuts, cut+later)
	}
	return cuts
}

// bestStep returns the cut that explains most of a series' variance. A step needs five values on each side, and a
// t statistic of 6: so high, because the best of many cuts is tested and late periods come in streaks.
func bestStep(series []float64) (cut int, found bool) {
	const least, sure = 5, 6
	n := float64(len(series))
	var total, squares float64
	for _, value := range series {
		total += value
		squares += value * value
	}

	var sum, mostExplained, shift float64
	for i := 1; i <= len(series)-least; i++ {
		sum += series[i-1]
		k := float64(i)
		difference := (total-sum)/(n-k) - sum/k
		explained := k * (n - k) / n * difference * difference
		if i >= least && explained > mostExplained {
			mostExplained = explained
			shift = difference
			cut = i
		}
	}

	noise := (squares - total*total/n - mostExplained) / (n - 2)
	return cut, cut > 0 && math.Abs(shift) >= 1-1e-9 && mostExplained >= sure*sure*noise
}
