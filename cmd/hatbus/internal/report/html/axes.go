package html

import (
	"math"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

// maxBins is how many columns a phone can tell apart.
const maxBins = 64

// stretch is some items of a row that a chart draws as one column, between left and right.
type stretch struct {
	first, end  int
	left, right float64
}

func stretchSize(count int) int { return (count + maxBins - 1) / maxBins }

func stretches(count int) (all []stretch) {
	for first, size := 0, stretchSize(count); first < count; first += size {
		end := min(first+size, count)
		left, width := float64(first)/float64(count), float64(end-first)/float64(count)
		gap := min(width/10, 0.003)
		// A short last stretch must not be too thin to see.
		all = append(all, stretch{first, end, left + gap, max(left+width-gap, left+gap+0.008)})
	}
	return all
}

// bin is a stretch of periods.
type bin struct {
	stretch
	periods []sink.Period
}

func binSize(r report.Result) int { return stretchSize(len(r.Periods)) }

func binsOf(r report.Result) (bins []bin) {
	for _, s := range stretches(len(r.Periods)) {
		bins = append(bins, bin{s, r.Periods[s.first:s.end]})
	}
	return bins
}

func (b bin) String() string {
	if len(b.periods) == 1 {
		return b.periods[0].Label
	}
	return b.periods[0].Label + " to " + b.periods[len(b.periods)-1].Label
}

// periodX is the middle of a period on the X axis.
func periodX(r report.Result, period int) float64 {
	return (float64(period) + 0.5) / float64(len(r.Periods))
}

// periodTicks marks where years, months or days begin: the longest of them that begins a few times. Failing that, it marks periods.
func periodTicks(r report.Result) (ticks []web.Tick) {
	for _, length := range []int{len("2006"), len("2006-01"), len("2006-01-02")} {
		ticks = nil
		for i := 1; i < len(r.Periods) && length < len(r.Periods[0].Label); i++ {
			if start := r.Periods[i].Label[:length]; start != r.Periods[i-1].Label[:length] {
				ticks = append(ticks, web.Tick{At: float64(i) / float64(len(r.Periods)), Label: start})
			}
		}
		if len(ticks) >= 3 {
			return web.Evenly(ticks)
		}
	}
	ticks = nil
	for i, period := range r.Periods {
		ticks = append(ticks, web.Tick{At: periodX(r, i), Label: period.Label})
	}
	return web.Evenly(ticks)
}

// spanScale holds zero and all the spans. Lateness has a long tail, so the scale is
// linear up to about the usual span and logarithmic beyond.
func spanScale(spans []float64) web.Scale {
	var scale web.Scale
	var sizes []float64
	for _, span := range spans {
		if scale.Low, scale.High = min(scale.Low, span), max(scale.High, span); span != 0 {
			sizes = append(sizes, math.Abs(span))
		}
	}
	if sizes == nil {
		return web.Scale{High: float64(calendar.Minute)}
	}
	slices.Sort(sizes)
	scale.Knee = sizes[len(sizes)/4]
	return scale
}

// roundSpans are in the order in which an axis prefers them.
var roundSpans = func() []float64 {
	const s, m, h, d = float64(calendar.Second), float64(calendar.Minute), float64(calendar.Hour), float64(calendar.Day)
	spans := []float64{0}
	for _, span := range []float64{
		d, h, 30 * d, 7 * d, 365 * d, m, 6 * h, 10 * m, 60 * d, 3 * d, 180 * d, 90 * d, 14 * d, 12 * h, 3 * h, 30 * m,
		2 * d, 2 * h, 5 * m, 20 * m, 2 * m, 10 * s, s, 30 * s, 5 * s, 3650 * d, 1000 * d,
	} {
		spans = append(spans, span, -span)
	}
	return spans
}()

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

func roughSpan(span float64) string { return calendar.Span(span).Rough().String() }

func wholeNumber(value float64) string { return words.Number(int64(value)) }

// widest returns the room that the labels of ticks need.
func widest(ticks []web.Tick) (width float64) {
	for _, tick := range ticks {
		width = max(width, web.Width(tick.Label))
	}
	return width
}
