package html

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// Red is for a morning that the verdict counts, and for nothing else.
var (
	deadlineLine  = web.Style{Shape: web.Dashed, Tone: web.Bad, Meaning: "the deadline"}
	oldMark       = web.Style{Shape: web.Dash, Tone: web.Wary, Meaning: "the old batch ends"}
	oldMissedMark = web.Style{Shape: web.Dash, Tone: web.Bad, Meaning: "a morning that the old platform missed"}
	newMark       = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the new batch ends"}
	newMissedMark = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "a morning that the new platform missed"}

	lagMark         = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the slowest feed passes the cutoff"}
	alarmMark       = web.Style{Shape: web.Ring, Tone: web.Wary, Meaning: "an alarm, but no stale table"}
	staleMark       = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "the stores got stale tables"}
	staleShadowMark = web.Style{Shape: web.Diamond, Tone: web.Plain, Meaning: "stale only in the shadow run"}
	staleMissedMark = web.Style{
		Shape:   web.Diamond,
		Tone:    web.Wary,
		Meaning: "stale on a morning that was missed anyway",
	}

	viewsLine = web.Style{Shape: web.Stroke, Tone: web.Wary, Meaning: "consumers on a legacy view"}
	namesLine = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "consumers on a new name"}
	copyLine  = web.Style{Shape: web.Dashed, Tone: web.Plain, Meaning: "tables copied back each night"}
)

// nightChart has the nights along it. It counts its marks, since close ones are drawn as one.
type nightChart struct {
	*web.Chart
	nights int
	counts map[web.Style]int
}

func newNightChart(course *rehearsal.Course, height float64, ticks []web.Tick) *nightChart {
	gutter := max(widestLabel(ticks), web.Width("00:00"))
	chart := &nightChart{
		Chart:  web.NewChart(height, gutter, 0),
		nights: len(course.Nights),
		counts: map[web.Style]int{},
	}

	var months []web.Tick
	for _, month := range course.Months {
		first, _ := nightsOf(course, month)
		months = append(months, web.Tick{At: middleOf(first, chart.nights), Label: month})
	}
	chart.YAxis(ticks)
	chart.XAxis(web.Evenly(months))
	return chart
}

// point returns the point of a night at a share of the chart's height.
func (c *nightChart) point(night int, height float64) web.Point {
	return web.Point{X: middleOf(night, c.nights), Y: c.Y(height)}
}

func (c *nightChart) mark(style web.Style, at web.Point) {
	c.counts[style]++
	c.Mark(style, at)
}

// tipNights gives the nights from first up to end a tip over the chart's whole height.
func (c *nightChart) tipNights(text string, first, end int) {
	c.Tip(text, share(first, c.nights), share(end, c.nights), 0, c.Y(0))
}

// tipMark gives a tip to all of a mark, which may be wider than its night. Call it after tipNights.
func (c *nightChart) tipMark(text string, at web.Point) {
	const (
		halfWidth  = 0.005
		halfHeight = 5
	)
	c.Tip(text, max(at.X-halfWidth, 0), min(at.X+halfWidth, 1), at.Y-halfHeight, at.Y+halfHeight)
}

// counted returns those of the styles that the chart has used, each with its number of nights.
func (c *nightChart) counted(styles ...web.Style) []web.Style {
	var used []web.Style
	for _, style := range styles {
		if count := c.counts[style]; count > 0 {
			used = append(used, style.Means(fmt.Sprintf("%s (%s)", style.Meaning, words.Number(count))))
		}
	}
	return used
}

// finishSection shows when each platform's batch ended, night by night.
func finishSection(title string, r *scenarios.Result) web.Block {
	const lead = "The old batch shortens as waves leave it, two months after they switch. " +
		"A platform that owns nothing runs as a shadow, and misses no morning however late it is."

	chart := finishChart(r)
	verdict, _ := report.Verdict(r)

	legend := []web.Style{oldMark, newMark}
	legend = append(legend, chart.counted(oldMissedMark, newMissedMark)...)
	legend = append(legend, deadlineLine)

	return web.Section(title, lead,
		chart.Block("When each batch ended, night by night. "+verdict),
		web.Legend(legend...),
		missedNightList(r, "new", newBatch),
		missedNightList(r, "old", oldBatch),
	)
}

func missedNightList(r *scenarios.Result, name string, batchOf platform) web.Block {
	nights := nightsWith(r.Course.Nights, batchOf, rehearsal.Missed)
	slices.SortStableFunc(nights, func(a, b rehearsal.Night) int {
		return cmp.Compare(batchOf(b).lateness(), batchOf(a).lateness())
	})
	return nightList("The mornings that the "+name+" platform missed, the worst first", r, nights)
}

func finishChart(r *scenarios.Result) *nightChart {
	const height = 260

	nights := r.Course.Nights
	scale, ticks := finishScale(r)
	chart := newNightChart(r.Course, height, ticks)
	chart.Across(deadlineLine, chart.Y(scale.At(0)))

	// A batch that never ended is drawn at the top.
	pointOf := func(night int, b batch) web.Point { return chart.point(night, scale.At(min(hoursLate(b), scale.High))) }
	draw := func(night int, b batch, usual, missed web.Style) {
		switch {
		case b.missed():
			chart.mark(missed, pointOf(night, b))
		case b.ran():
			chart.mark(usual, pointOf(night, b))
		}
	}
	for i, night := range nights {
		draw(i, oldBatch(night), oldMark, oldMissedMark)
		draw(i, newBatch(night), newMark, newMissedMark)
	}

	worst, latest := latestFinish(r.Course)
	if latest.missed() {
		above := pointOf(worst, latest)
		above.Y -= 13
		chart.Label(web.Bad.Words(fmt.Sprintf("%s, %s late", nights[worst].Day, latest.lateness().Rough())), above)
	}

	zone := report.Zone(r)
	for i, night := range nights {
		chart.tipNights(finishTip(night, zone), i, i+1)
	}
	for i, night := range nights {
		for _, b := range []batch{oldBatch(night), newBatch(night)} {
			if b.missed() {
				chart.tipMark(finishTip(night, zone), pointOf(i, b))
			}
		}
	}
	return chart
}

// latestFinish returns the later of the two platforms' worst nights, leaving out one that never ended.
// If there is neither, the batch is the zero value.
func latestFinish(course *rehearsal.Course) (night int, latest batch) {
	for _, batchOf := range []platform{oldBatch, newBatch} {
		worst, found := worstNight(course, batchOf)
		if !found {
			continue
		}

		b := batchOf(course.Nights[worst])
		if b.ran() && (latest == batch{} || b.lateness() > latest.lateness()) {
			night = worst
			latest = b
		}
	}
	return night, latest
}

func hoursLate(b batch) float64 {
	return float64(b.lateness()) / float64(calendar.Hour)
}

// finishScale is in hours after the deadline, with room above the latest batch for its label.
func finishScale(r *scenarios.Result) (web.Scale, []web.Tick) {
	scale := web.Scale{Low: -1, High: 1}
	for _, night := range r.Course.Nights {
		for _, b := range []batch{oldBatch(night), newBatch(night)} {
			if b.ran() {
				scale.Low = min(scale.Low, hoursLate(b))
				scale.High = max(scale.High, hoursLate(b))
			}
		}
	}

	var values []float64
	reach := web.Scale{High: max(scale.High, -scale.Low)}
	for _, value := range reach.Round() {
		values = append(values, value, -value)
	}
	scale.High += (scale.High - scale.Low) / 12

	// Past half a day, a time of day would be ambiguous.
	showsClock := scale.High < 12
	deadline := r.Course.Nights[0].Deadline.Time().In(report.Zone(r))
	label := func(hours float64) string {
		if showsClock || hours == 0 {
			return deadline.Add(time.Duration(hours * float64(time.Hour))).Format("15:04")
		}
		return sinceDue(hours * float64(calendar.Hour))
	}
	return scale, scale.Ticks(values, label)
}

func finishTip(night rehearsal.Night, zone *time.Location) string {
	return fmt.Sprintf("%s. Old: %s. New: %s.", night.Day, oldBatch(night).text(zone), newBatch(night).text(zone))
}

// lagSection shows how far behind the change feeds were, and when that made tables stale.
func lagSection(title string, r *scenarios.Result) web.Block {
	nights := r.Course.Nights
	worst := slices.MaxFunc(nights, func(a, b rehearsal.Night) int { return cmp.Compare(a.LagSeconds, b.LagSeconds) })
	longest := fmt.Sprintf("The longest lag was %s, for %s.", secondsText(worst.LagSeconds), worst.Day)
	lead := "How long after the cutoff the last source had passed it. " +
		"Stale tables reach the stores only if the new platform owns them. " + longest

	chart := lagChart(r.Course)
	legend := append([]web.Style{lagMark}, chart.counted(alarmMark, staleShadowMark, staleMissedMark, staleMark)...)

	stale := nightsWith(nights, newBatch, rehearsal.Stale)
	slices.SortStableFunc(stale, func(a, b rehearsal.Night) int { return cmp.Compare(b.StaleTables, a.StaleTables) })

	return web.Section(title, lead,
		chart.Block("The lag of the slowest feed on each night. "+longest),
		web.Legend(legend...),
		nightList("The mornings on which the stores got stale tables", r, stale),
	)
}

func lagChart(course *rehearsal.Course) *nightChart {
	const height = 190

	lags := make([]float64, len(course.Nights))
	for i, night := range course.Nights {
		lags[i] = float64(calendar.Span(night.LagSeconds) * calendar.Second)
	}

	scale := spanScale(lags)
	chart := newNightChart(course, height, scale.Ticks(roundSpans(), roughSpan))
	for i, night := range course.Nights {
		chart.mark(lagStyle(night), chart.point(i, scale.At(lags[i])))
	}
	for i, night := range course.Nights {
		chart.tipNights(lagTip(night), i, i+1)
	}
	for i, night := range course.Nights {
		if lagStyle(night) != lagMark {
			chart.tipMark(lagTip(night), chart.point(i, scale.At(lags[i])))
		}
	}
	return chart
}

func lagStyle(night rehearsal.Night) web.Style {
	switch {
	case night.NewMorning == rehearsal.Stale:
		return staleMark
	case night.StaleTables > 0 && night.NewMorning == rehearsal.Missed:
		return staleMissedMark
	case night.StaleTables > 0:
		return staleShadowMark
	case night.Alarms > 0:
		return alarmMark
	}
	return lagMark
}

func lagTip(night rehearsal.Night) string {
	tip := night.Day + ": a lag of " + secondsText(night.LagSeconds)
	if night.StaleTables > 0 {
		tip += ", " + words.Count(night.StaleTables, "stale table")
	}
	if style := lagStyle(night); style != lagMark {
		tip += "; " + style.Meaning
	}
	return tip
}

// oldNamesSection shows how the consumers move from the old tables' names to the new.
func oldNamesSection(title string, course *rehearsal.Course) web.Block {
	const height = 190

	scale := web.Scale{High: 1}
	for _, night := range course.Nights {
		scale.High = max(scale.High, float64(max(night.OnViews, night.OnNewNames, night.CopiedBack)))
	}

	chart := newNightChart(course, height, scale.Ticks(scale.Round(), wholeNumber))
	var onViews, onNewNames, copiedBack []web.Point
	for i, night := range course.Nights {
		onViews = append(onViews, chart.point(i, scale.At(float64(night.OnViews))))
		onNewNames = append(onNewNames, chart.point(i, scale.At(float64(night.OnNewNames))))
		copiedBack = append(copiedBack, chart.point(i, scale.At(float64(night.CopiedBack))))
	}
	chart.Line(viewsLine, onViews...)
	chart.Line(namesLine, onNewNames...)
	chart.Line(copyLine, copiedBack...)

	for _, month := range course.Months {
		first, end := nightsOf(course, month)
		last := course.Nights[end-1]
		chart.tipNights(last.Day+": "+consumersText(last), first, end)
	}

	atEnd := "In the end there are " + consumersText(course.Nights[len(course.Nights)-1]) + "."
	lead := "An old table or its view retires only once nothing reads it. " + atEnd
	return web.Section(title, lead, chart.Block(atEnd), web.Legend(viewsLine, namesLine, copyLine))
}

func consumersText(night rehearsal.Night) string {
	return fmt.Sprintf("%s on a legacy view, %s on a new name, and %s copied back",
		words.Count(night.OnViews, "consumer"), words.Number(night.OnNewNames), words.Count(night.CopiedBack, "table"))
}
