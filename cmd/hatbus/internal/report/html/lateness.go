package html

import (
	"fmt"
	"slices"
	"sort"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const (
	latenessTitle = "How late the source is"
	latenessLead  = "The time from when a period is due until its last chunk lands. " +
		"No trigger can have it whole before then."

	latenessHeight = 220
	// maxDots is the number of periods above which their dots shrink, and a line follows their median.
	maxDots = 128
)

var (
	medianLine   = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "running median"}
	holdoutShade = web.Style{Shape: web.Wash, Tone: web.Faint}
	changeLine   = web.Style{Shape: web.Dashed, Tone: web.Wary}
	changeMark   = web.Style{Shape: web.Diamond, Tone: web.Wary}
)

// landmarks are periods to point out in a history, by label.
type landmarks struct {
	holdoutFrom string
	changes     []string
}

// latenessOf returns how long after its due time a period's last chunk landed, and whether any did.
func latenessOf(p *sink.Period) (span float64, landed bool) {
	if p.LandedAt == calendar.Never {
		return 0, false
	}
	return float64(p.LandedAt.Sub(p.DueAt)), true
}

// sortedLateness returns the lateness of each period for which anything landed.
func sortedLateness(periods []sink.Period) []float64 {
	var spans []float64
	for i := range periods {
		if span, ok := latenessOf(&periods[i]); ok {
			spans = append(spans, span)
		}
	}
	slices.Sort(spans)
	return spans
}

// arrivalsKey is equal for results whose periods were due and landed at the same times.
func arrivalsKey(r *scenarios.Result) string {
	key := []byte(report.CalendarText(r))
	for i := range r.Periods {
		p := &r.Periods[i]
		key = fmt.Appendf(key, ",%d %d %d", p.DueAt, p.LandedAt, p.Chunks)
	}
	return string(key)
}

func latenessSection(results []*scenarios.Result) web.Block {
	draw := func(group []*scenarios.Result) web.Block { return latenessCharts(group[0], landmarks{}) }
	return web.Section(latenessTitle, latenessLead, oncePerGroup(report.GroupBy(results, arrivalsKey), draw)...)
}

func latenessCharts(r *scenarios.Result, marks landmarks) web.Block {
	sorted := sortedLateness(r.Periods)
	if len(sorted) == 0 {
		return web.Text(web.Plain, "Nothing ever arrived.")
	}

	absent := len(r.Periods) - len(sorted)
	leftOut := fmt.Sprintf("These figures leave out %s for which nothing arrived, of %s.",
		words.Count(absent, "period"), words.Number(len(r.Periods)))

	firstLate := sort.Search(len(sorted), func(i int) bool { return sorted[i] > 0 })
	onTime := report.Percent(share(firstLate, len(sorted)))
	median := sinceDue(tune.Percentile(sorted, 50))
	p95 := sinceDue(tune.Percentile(sorted, 95))
	latest := sinceDue(sorted[len(sorted)-1])
	figures := web.Figures(
		plainTerm("on time", onTime),
		plainTerm("half land by", median),
		plainTerm("95% by", p95),
		plainTerm("all by", latest),
	)
	alt := fmt.Sprintf("The share of periods that has landed: %s on time, half by %s, 95%% by %s and all by %s.",
		onTime, median, p95, latest)

	scale := spanScale(sorted)
	charts := web.Grid(
		web.Stack(web.Heading("Period by period"), latenessOverTime(r, scale, marks)),
		web.Stack(web.Heading("The share that has landed"), landedShareChart(sorted, scale).Block(alt)),
	)
	return web.Stack(when(absent > 0, web.Text(web.Faint, leftOut)), figures, charts)
}

func latenessOverTime(r *scenarios.Result, scale web.Scale, marks landmarks) web.Block {
	crowded := len(r.Periods) > maxDots
	dot := web.Style{Shape: web.Dot, Tone: web.Accent, Meaning: "one " + report.PeriodNoun(r)}
	legend := []web.Style{dot}
	if crowded {
		dot.Shape = web.Speck
		dot.Tone = web.Faint
		legend = []web.Style{dot, medianLine}
	}

	ticks := scale.Ticks(roundSpans(), sinceDue)
	chart := web.NewChart(latenessHeight, widestLabel(ticks), 0)
	legend = append(legend, marks.draw(chart, r.Periods)...)
	chart.YAxis(ticks)
	chart.XAxis(periodTicks(r.Periods))

	for i := range r.Periods {
		if span, ok := latenessOf(&r.Periods[i]); ok {
			chart.Mark(dot, web.Point{X: middleOf(i, len(r.Periods)), Y: chart.Y(scale.At(span))})
		}
	}

	var (
		medians []float64
		line    []web.Point
	)
	for _, b := range binsOf(r.Periods) {
		sorted := sortedLateness(b.items)
		if len(sorted) == 0 {
			continue
		}

		median := tune.Percentile(sorted, 50)
		medians = append(medians, median)
		line = append(line, web.Point{X: b.middle(), Y: chart.Y(scale.At(median))})

		tip := rangeLabel(b.items) + ": all landed by " + sinceDue(sorted[len(sorted)-1])
		chart.Tip(tip, b.left, b.right, 0, latenessHeight)
	}
	if crowded {
		chart.Line(medianLine, line...)
	}

	const altFormat = "The lateness of each %s. Its median is %s at first and %s in the end, and ranges from %s to %s."
	alt := fmt.Sprintf(altFormat, report.PeriodNoun(r),
		sinceDue(medians[0]), sinceDue(medians[len(medians)-1]),
		sinceDue(slices.Min(medians)), sinceDue(slices.Max(medians)))
	return web.Stack(chart.Block(alt), web.Legend(legend...))
}

// draw adds the landmarks to a chart, and returns what its legend must say of them.
func (l landmarks) draw(chart *web.Chart, periods []sink.Period) []web.Style {
	var legend []web.Style
	for i, period := range periods {
		x := share(i, len(periods))
		if period.Label == l.holdoutFrom {
			chart.Bar(holdoutShade, x, 1, 0, latenessHeight)
			legend = append(legend, holdoutShade.Means("held out, from "+period.Label))
		}
		if slices.Contains(l.changes, period.Label) {
			chart.Line(changeLine, web.Point{X: x}, web.Point{X: x, Y: latenessHeight})
			chart.Mark(changeMark, web.Point{X: x, Y: 4})
			legend = append(legend, changeMark.Means("other habits from "+period.Label))
		}
	}
	return legend
}

// landedShareChart draws the cumulative distribution, from which to read what a schedule at any offset would catch.
func landedShareChart(sorted []float64, scale web.Scale) *web.Chart {
	// Periods that fall on the same of so many steps are drawn as one.
	const maxSteps = 400

	chart := web.NewChart(latenessHeight, web.Width("100%"), 0)
	chart.YAxis(web.Scale{High: 1}.Ticks([]float64{0, 0.25, 0.5, 0.75, 1}, report.Percent))
	chart.XGrid(scale.Ticks(roundSpans(), sinceDue))

	y := chart.Y(0)
	line := []web.Point{{X: 0, Y: y}}
	for i, span := range sorted {
		x := scale.At(span)
		if i+1 < len(sorted) && int(maxSteps*scale.At(sorted[i+1])) <= int(maxSteps*x) {
			continue
		}

		line = append(line, web.Point{X: x, Y: y})
		y = chart.Y(share(i+1, len(sorted)))
		line = append(line, web.Point{X: x, Y: y})
	}
	line = append(line, web.Point{X: 1, Y: chart.Y(1)})

	area := append(slices.Clone(line), web.Point{X: 1, Y: chart.Y(0)})
	chart.Line(web.Style{Shape: web.Wash, Tone: web.Accent}, area...)
	chart.Line(web.Style{Shape: web.Stroke, Tone: web.Accent}, line...)
	return chart
}
