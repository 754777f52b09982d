package html

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// maxBins is how many columns of a chart a phone can tell apart.
const maxBins = 64

// minBarWidth is the least share of a chart's width at which a bar can be seen.
const minBarWidth = 0.008

var (
	ruleStyle     = web.Style{Shape: web.Rule}
	zeroLineStyle = web.Style{Shape: web.Solid, Tone: web.Faint}
)

// bin is some neighbouring items that a chart draws as one column.
type bin[T any] struct {
	items []T
	// left and right are the edges of the column, as shares of the chart's width.
	left, right float64
}

// binSize returns how many of so many items go into each bin.
func binSize(count int) int {
	return (count + maxBins - 1) / maxBins
}

func binsOf[T any](items []T) []bin[T] {
	var bins []bin[T]
	size := binSize(len(items))
	for first := 0; first < len(items); first += size {
		end := min(first+size, len(items))
		start := share(first, len(items))
		width := share(end-first, len(items))
		gap := min(width/10, 0.003)

		// The last bin may be short, and must not be too thin to see.
		left := start + gap
		right := max(start+width-gap, left+minBarWidth)
		bins = append(bins, bin[T]{items: items[first:end], left: left, right: right})
	}
	return bins
}

func (b bin[T]) middle() float64 {
	return (b.left + b.right) / 2
}

func share[N int | int64](part, whole N) float64 {
	return float64(part) / float64(whole)
}

// middleOf returns the middle of one of count equal parts of an axis.
func middleOf(index, count int) float64 {
	return (float64(index) + 0.5) / float64(count)
}

// laneMiddle returns the pixels from a chart's top to the middle of one of its lanes.
func laneMiddle(index int, laneHeight float64) float64 {
	return laneHeight * (float64(index) + 0.5)
}

// rangeLabel names some periods that follow one another.
func rangeLabel(periods []sink.Period) string {
	if len(periods) == 1 {
		return periods[0].Label
	}
	return periods[0].Label + " to " + periods[len(periods)-1].Label
}

// The lengths at which a period's label names its year, its month and its day.
const (
	yearPrefix  = len("2006")
	monthPrefix = len("2006-01")
	dayPrefix   = len("2006-01-02")
	hourPrefix  = len("2006-01-02T15")
)

// periodTicks marks where years, months, days or hours begin: the longest of them that begins a few times.
// Failing that, it marks the periods.
func periodTicks(periods []sink.Period) []web.Tick {
	const fewestTicks = 3

	for _, prefix := range []int{yearPrefix, monthPrefix, dayPrefix, hourPrefix} {
		if ticks := ticksAtChanges(periods, prefix); len(ticks) >= fewestTicks {
			return web.Evenly(ticks)
		}
	}

	ticks := make([]web.Tick, len(periods))
	for i, period := range periods {
		ticks[i] = web.Tick{At: middleOf(i, len(periods)), Label: period.Label}
	}
	return web.Evenly(ticks)
}

// ticksAtChanges marks each period whose label starts otherwise than the one before it.
func ticksAtChanges(periods []sink.Period, prefix int) []web.Tick {
	if prefix >= len(periods[0].Label) {
		return nil
	}

	var ticks []web.Tick
	for i := 1; i < len(periods); i++ {
		start := periods[i].Label[:prefix]
		if start != periods[i-1].Label[:prefix] {
			ticks = append(ticks, web.Tick{At: share(i, len(periods)), Label: start})
		}
	}
	return ticks
}

// spanScale holds zero and all the spans. Lateness has a long tail, so the scale is linear up to about the usual
// span and logarithmic beyond.
func spanScale(spans []float64) web.Scale {
	var (
		scale web.Scale
		sizes []float64
	)
	for _, span := range spans {
		scale.Low = min(scale.Low, span)
		scale.High = max(scale.High, span)
		if span != 0 {
			sizes = append(sizes, math.Abs(span))
		}
	}
	if len(sizes) == 0 {
		return web.Scale{High: float64(calendar.Minute)}
	}

	slices.Sort(sizes)
	scale.Knee = sizes[len(sizes)/4]
	return scale
}

// roundSpans returns the spans at which an axis may have a tick, in the order in which it prefers them.
func roundSpans() []float64 {
	const (
		second = float64(calendar.Second)
		minute = float64(calendar.Minute)
		hour   = float64(calendar.Hour)
		day    = float64(calendar.Day)
	)
	preferred := []float64{
		day, hour, 30 * day, 7 * day, 365 * day, minute, 6 * hour, 10 * minute,
		60 * day, 3 * day, 180 * day, 90 * day, 14 * day, 12 * hour, 3 * hour, 30 * minute,
		2 * day, 2 * hour, 5 * minute, 20 * minute, 2 * minute,
		10 * second, second, 30 * second, 5 * second, 3650 * day, 1000 * day,
	}

	spans := []float64{0}
	for _, span := range preferred {
		spans = append(spans, span, -span)
	}
	return spans
}

// sinceDue writes a span from a due time.
func sinceDue(span float64) string {
	switch {
	case span < 0:
		return "−" + roughSpan(-span)
	case span > 0:
		return "+" + roughSpan(span)
	}
	return "due"
}

func roughSpan(span float64) string {
	return calendar.Span(span).Rough().String()
}

func wholeNumber(value float64) string {
	return words.Number(int64(value))
}

// widestLabel returns the room that the labels of ticks need.
func widestLabel(ticks []web.Tick) float64 {
	var width float64
	for _, tick := range ticks {
		width = max(width, web.Width(tick.Label))
	}
	return width
}
