package html

import (
	"fmt"
	"slices"
	"sort"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

const (
	latenessTitle = "How late the source is"
	latenessLead  = "The time from when a period is due until its last chunk lands. No trigger can have it whole before then."
	// With more periods than maxDots, the dots shrink and a line follows their median.
	maxDots        = 128
	latenessHeight = 220
)

var (
	medianStyle  = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "running median"}
	holdoutStyle = web.Style{Shape: web.Wash, Tone: web.Faint}
	changeStyle  = web.Style{Shape: web.Diamond, Tone: web.Wary}
)

// landmarks are periods to point out in a history, by label.
type landmarks struct {
	holdoutFrom string
	changes     []string
}

// latenessOf returns the lateness of each period for which anything landed.
func latenessOf(periods []sink.Period) (spans []float64) {
	for i := range periods {
		if p := &periods[i]; p.LandedAt != calendar.Never {
			spans = append(spans, float64(p.LandedAt.Sub(p.DueAt)))
		}
	}
	return spans
}

// nearestRank returns a percentile of sorted values.
func nearestRank(sorted []float64, rank int) float64 {
	return sorted[(len(sorted)*rank+99)/100-1]
}

// arrivalsKey is equal for results whose periods were due and landed at the same times.
func arrivalsKey(r report.Result) string {
	key := []byte(report.Span(r))
	for i := range r.Periods {
		p := &r.Periods[i]
		key = fmt.Appendf(key, ",%d %d %d", p.DueAt, p.LandedAt, p.Chunks)
	}
	return string(key)
}

func latenessSection(results []report.Result) web.Block {
	worlds := report.GroupsOf(results, arrivalsKey)
	return web.Section(latenessTitle, latenessLead, oncePerGroup(worlds, func(r report.Result) web.Block { return latenessCharts(r, landmarks{}) })...)
}

func latenessCharts(r report.Result, marks landmarks) web.Block {
	sorted := slices.Sorted(slices.Values(latenessOf(r.Periods)))
	if len(sorted) == 0 {
		return web.Text(web.Plain, "Nothing ever arrived.")
	}
	scale := spanScale(sorted)
	onTime := report.Percent(float64(landedBy(sorted, 0)) / float64(len(sorted)))
	median, p95, latest := sinceDue(nearestRank(sorted, 50)), sinceDue(nearestRank(sorted, 95)), sinceDue(sorted[len(sorted)-1])
	absent := len(r.Periods) - len(sorted)
	leftOut := fmt.Sprintf("These figures leave out %s for which nothing arrived, of %s.",
		words.Count(absent, "period"), words.Number(len(r.Periods)))
	return web.Stack(
		when(absent > 0, web.Text(web.Faint, leftOut)),
		web.Figures(
			web.Term{Name: "on time", Value: toned(onTime, report.Plain)}, web.Term{Name: "half land by", Value: toned(median, report.Plain)},
			web.Term{Name: "95% by", Value: toned(p95, report.Plain)}, web.Term{Name: "all by", Value: toned(latest, report.Plain)}),
		web.Grid(
			web.Stack(web.Heading("Period by period"), latenessOverTime(r, scale, marks)),
			web.Stack(web.Heading("The share that has landed"), landedShare(sorted, scale).Block(
				fmt.Sprintf("The share of periods that has landed: %s on time, half by %s, 95%% by %s and all by %s.", onTime, median, p95, latest)))))
}

func landedBy(sorted []float64, span float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > span })
}

func latenessOverTime(r report.Result, scale web.Scale, marks landmarks) web.Block {
	ticks := scale.Ticks(roundSpans, sinceDue)
	chart := web.NewChart(latenessHeight, widest(ticks), 0)
	dot := web.Style{Shape: web.Dot, Tone: web.Accent, Meaning: "one " + r.Setup.Every}
	legend := []web.Style{dot}
	if len(r.Periods) > maxDots {
		dot.Shape, dot.Tone = web.Speck, web.Faint
		legend = []web.Style{dot, medianStyle}
	}
	legend = append(legend, marks.draw(chart, r)...)
	chart.YAxis(ticks)
	chart.XAxis(periodTicks(r), false)

	for i := range r.Periods {
		for _, late := range latenessOf(r.Periods[i : i+1]) {
			chart.Mark(dot, web.Point{X: periodX(r, i), Y: chart.Y(scale.At(late))})
		}
	}
	var medians []float64
	var line []web.Point
	for _, b := range binsOf(r) {
		if late := slices.Sorted(slices.Values(latenessOf(b.periods))); len(late) > 0 {
			median := nearestRank(late, 50)
			medians, line = append(medians, median), append(line, web.Point{X: (b.left + b.right) / 2, Y: chart.Y(scale.At(median))})
			chart.Tip(fmt.Sprintf("%s: all landed by %s", b, sinceDue(late[len(late)-1])), b.left, b.right, 0, latenessHeight)
		}
	}
	if len(r.Periods) > maxDots {
		chart.Line(medianStyle, line...)
	}
	return web.Stack(chart.Block(fmt.Sprintf("The lateness of each %s. Its median is %s at first and %s in the end, and ranges from %s to %s.",
		r.Setup.Every, sinceDue(medians[0]), sinceDue(medians[len(medians)-1]), sinceDue(slices.Min(medians)), sinceDue(slices.Max(medians)))),
		web.Legend(legend...))
}

// draw returns what the legend must say of the landmarks.
func (l landmarks) draw(chart *web.Chart, r report.Result) (legend []web.Style) {
	for i, period := range r.Periods {
		x := float64(i) / float64(len(r.Periods))
		if period.Label == l.holdoutFrom {
			chart.Bar(holdoutStyle, x, 1, 0, latenessHeight)
			legend = append(legend, holdoutStyle.Means("held out, from "+period.Label))
		}
		if slices.Contains(l.changes, period.Label) {
			chart.Line(web.Style{Shape: web.Dashed, Tone: changeStyle.Tone}, web.Point{X: x}, web.Point{X: x, Y: latenessHeight})
			chart.Mark(changeStyle, web.Point{X: x, Y: 4})
			legend = append(legend, changeStyle.Means("other habits from "+period.Label))
		}
	}
	return legend
}

// landedShare draws the cumulative distribution, from which to read what a schedule at any offset would catch.
func landedShare(sorted []float64, scale web.Scale) *web.Chart {
	const steps = 400
	chart := web.NewChart(latenessHeight, web.Width("100%"), 0)
	chart.YAxis(web.Scale{High: 1}.Ticks([]float64{0, 0.25, 0.5, 0.75, 1}, report.Percent))
	chart.XAxis(scale.Ticks(roundSpans, sinceDue), true)
	line := []web.Point{{Y: chart.Y(0)}}
	for i, late := range sorted {
		x := scale.At(late)
		if i+1 == len(sorted) || int(steps*scale.At(sorted[i+1])) > int(steps*x) {
			line = append(line, web.Point{X: x, Y: line[len(line)-1].Y}, web.Point{X: x, Y: chart.Y(float64(i+1) / float64(len(sorted)))})
		}
	}
	line = append(line, web.Point{X: 1, Y: chart.Y(1)})
	chart.Line(web.Style{Shape: web.Wash, Tone: web.Accent}, append(line, web.Point{X: 1, Y: chart.Y(0)})...)
	chart.Line(web.Style{Shape: web.Stroke, Tone: web.Accent}, line...)
	return chart
}
