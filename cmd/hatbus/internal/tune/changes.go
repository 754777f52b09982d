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

// change is a period from which the source behaves differently.
type change struct {
	label string
	// what says what changed, as a clause.
	what string
	// every is the length of period that suits the source from then on, if the calendar's does not.
	every string
}

// delivery is a period that has data.
type delivery struct {
	sink.Period
	// gap counts the periods since the delivery before it. It is 1 if there is none between them.
	gap int
}

func (d delivery) lateness() calendar.Span {
	return d.LandedAt.Sub(d.DueAt)
}

func deliveriesOf(periods []sink.Period) []delivery {
	var deliveries []delivery
	previous := -1
	for i, p := range periods {
		if p.Chunks > 0 {
			deliveries = append(deliveries, delivery{Period: p, gap: i - previous})
			previous = i
		}
	}
	return deliveries
}

// trait is something about a source that may change.
type trait struct {
	// measure is at least 1.
	measure func(delivery) float64
	// describe says how the deliveries after a change differ from those before.
	describe func(every string, before, after []delivery) change
}

// findChanges finds where lateness, the number of chunks, or the time between deliveries has at least doubled or
// halved, and stayed so.
func findChanges(every string, periods []sink.Period) []change {
	// All that lands within a twelfth of a period after the due time counts as on time.
	slack := float64(calendar.Every(every).Usual() / 12)
	traits := []trait{
		{measure: func(d delivery) float64 { return max(float64(d.lateness())/slack, 1) }, describe: describeLateness},
		{measure: func(d delivery) float64 { return float64(d.Chunks) }, describe: describeChunks},
		{measure: func(d delivery) float64 { return float64(d.gap) }, describe: describeCadence},
	}

	deliveries := deliveriesOf(periods)
	var changes []change
	for _, t := range traits {
		changes = append(changes, t.changes(every, deliveries)...)
	}
	return changes
}

func (t trait) changes(every string, deliveries []delivery) []change {
	// Two levels of splitting find up to three changes.
	const depth = 2

	// A doubling is a step of 1 in the logarithm.
	series := make([]float64, len(deliveries))
	for i, d := range deliveries {
		series[i] = math.Log2(t.measure(d))
	}
	cuts := findSteps(series, depth)

	var changes []change
	start := 0
	for i, cut := range cuts {
		isLast := i == len(cuts)-1
		end := len(deliveries)
		if !isLast {
			end = cuts[i+1]
		}

		c := t.describe(every, deliveries[start:cut], deliveries[cut:end])
		c.label = deliveries[cut].Label
		if !isLast {
			// The cadence has changed again since, so it is no advice for the future.
			c.every = ""
		}
		changes = append(changes, c)
		start = cut
	}
	return changes
}

func median[T cmp.Ordered](deliveries []delivery, value func(delivery) T) T {
	values := make([]T, len(deliveries))
	for i, d := range deliveries {
		values[i] = value(d)
	}

	slices.Sort(values)
	return Percentile(values, 50)
}

func describeLateness(_ string, before, after []delivery) change {
	lateness := func(deliveries []delivery) string {
		late := median(deliveries, delivery.lateness)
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
	current := calendar.Every(every)
	cadence := func(deliveries []delivery) string {
		if gap := median(deliveries, gapOf); gap > 1 {
			return "every " + words.Count(gap, current.Noun())
		}
		return "every " + current.Noun()
	}
	c := change{what: fmt.Sprintf("its cadence went from a delivery %s to one %s", cadence(before), cadence(after))}

	// Months differ in length, so a tenth either way still counts.
	interval := current.Usual() * calendar.Span(median(after, gapOf))
	for _, other := range calendar.Lengths {
		length := other.Usual()
		if length > current.Usual() && 10*interval >= 9*length && 10*interval <= 11*length {
			c.every = string(other)
		}
	}
	return c
}

// findSteps returns the indexes at which the mean of a series moves by at least 1, by binary segmentation.
func findSteps(series []float64, depth int) []int {
	if depth == 0 {
		return nil
	}
	cut, found := bestStep(series)
	if !found {
		return nil
	}

	cuts := append(findSteps(series[:cut], depth-1), cut)
	for _, later := range findSteps(series[cut:], depth-1) {
		cuts = append(cuts, cut+later)
	}
	return cuts
}

// bestStep returns the cut that explains most of a series' variance, if the mean surely moves by at least 1 there.
func bestStep(series []float64) (cut int, found bool) {
	const (
		// minSide is how many values a step needs on each side.
		minSide = 5
		// minStep is 1, less what rounding may take from it.
		minStep = 1 - 1e-9
		// minT is the t statistic that a step needs. It is high because the best of many cuts is tested, and
		// because late periods come in streaks.
		minT = 6
	)

	n := float64(len(series))
	var total, squares float64
	for _, value := range series {
		total += value
		squares += value * value
	}

	var sumBefore, mostExplained, step float64
	for i := 1; i <= len(series)-minSide; i++ {
		sumBefore += series[i-1]
		before := float64(i)
		after := n - before

		difference := (total-sumBefore)/after - sumBefore/before
		explained := before * after / n * difference * difference
		if i >= minSide && explained > mostExplained {
			mostExplained = explained
			step = difference
			cut = i
		}
	}

	noise := (squares - total*total/n - mostExplained) / (n - 2)
	found = cut > 0 && math.Abs(step) >= minStep && mostExplained >= minT*minT*noise
	return cut, found
}
