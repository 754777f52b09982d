package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Red is for a morning that the verdict counts, and for nothing else.
var (
	oldMark       = web.Style{Shape: web.Dash, Tone: web.Wary, Meaning: "the old batch ends"}
	oldMissedMark = web.Style{Shape: web.Dash, Tone: web.Bad, Meaning: "a morning that the old platform missed"}
	newMark       = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the new batch ends"}
	newMissedMark = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "a morning that the new platform missed"}

	lagMark         = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the slowest feed passes the cutoff"}
	alarmMark       = web.Style{Shape: web.Ring, Tone: web.Wary, Meaning: "an alarm, but no stale table"}
	staleMark       = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "the stores got stale tables"}
	staleShadowMark = web.Style{Shape: web.Diamond, Tone: web.Plain, Meaning: "stale only in the shadow run"}
	staleMissedMark = web.Style{Shape: web.Diamond, Tone: web.Wary, Meaning: "stale on a morning that was missed anyway"}
)

// nightChart has the nights along it. It counts its marks, since close ones are drawn as one.
type nightChart struct {
	*web.Chart
	nights int
	counts map[web.Style]int
}

func newNightChart(c *rehearsal.Course, height float64, ticks []web.Tick) *nightChart {
	chart := &nightChart{
		Chart:  web.NewChart(height, max(widest(ticks), web.Width("00:00")), 0),
		nights: len(c.Nights),
		counts: map[web.Style]int{},
	}

	var months []web.Tick
	for _, month := range c.Months {
		first, _ := nightsOf(c, month)
		months = append(months, web.Tick{At: chart.at(first, 0).X, Label: month})
	}
	chart.YAxis(ticks)
	chart.XAxis(web.Evenly(months), false)
	return chart
}

// at returns the point of a night at a share of the chart's height.
func (c *nightChart) at(night int, share float64) web.Point {
	return web.Point{X: (float64(night) + 0.5) / float64(c.nights), Y: c.Y(share)}
}

func (c *nightChart) mark(style web.Style, at web.Point) {
	c.counts[style]++
	c.Mark(style, at)
}

// tipNights gives the nights from first up to end a tip over the chart's whole height.
func (c *nightChart) tipNights(text string, first, end int) {
	c.Tip(text, float64(first)/float64(c.nights), float64(end)/float64(c.nights), 0, c.Y(0))
}

// tipMark gives a tip to all of a mark, which may be wider than its night. Call it after tipNights.
func (c *nightChart) tipMark(text string, at web.Point) {
	const halfWidth, halfHeight = 0.005, 5
	c.Tip(text, max(at.X-halfWidth, 0), min(at.X+halfWidth, 1), at.Y-halfHeight, at.Y+halfHeight)
}

// counted returns the styles that the chart has used, each with its number of nights.
func (c *nightChart) counted(styles ...web.Style) (used []web.Style) {
	for _, style := range styles {
		if count := c.counts[style]; count > 0 {
			used = append(used, style.Means(fmt.Sprintf("%s (%s)", style.Meaning, words.Number(count))))
		}
	}
	return used
}

func hoursLate(b batch) float64 { return float64(b.lateness()) / float64(calendar.Hour) }

// finishScale is in hours after the deadline, with room above the latest batch for its label.
func finishScale(r report.Result) (web.Scale, []web.Tick) {
	scale := web.Scale{Low: -1, High: 1}
	for _, n := range r.Course.Nights {
		for _, b := range []batch{oldBatch(n), newBatch(n)} {
			if b.ran() {
				scale.Low = min(scale.Low, hoursLate(b))
				scale.High = max(scale.High, hoursLate(b))
			}
		}
	}

	var values []float64
	for _, value := range (web.Scale{High: max(scale.High, -scale.Low)}).Round() {
		values = append(values, value, -value)
	}
	scale.High += (scale.High - scale.Low) / 12

	deadline := r.Course.Nights[0].Deadline.Time().In(report.ZoneOf(r))
	ticks := scale.Ticks(values, func(hours float64) string {
		span := roughSpan(math.Abs(hours) * float64(calendar.Hour))
		switch {
		case scale.High < 12 || hours == 0:
			return deadline.Add(time.Duration(hours * float64(time.Hour))).Format("15:04")
		case hours > 0:
			return "+" + span
		}
		return "−" + span
	})
	return scale, ticks
}

func finishTip(r report.Result, n rehearsal.Night) string {
	return fmt.Sprintf("%s. Old: %s. New: %s.", n.Day, oldBatch(n).text(r), newBatch(n).text(r))
}

func finishSection(title string, r report.Result) web.Block {
	c := r.Course
	scale, ticks := finishScale(r)
	chart := newNightChart(c, 260, ticks)

	deadline := chart.Y(scale.At(0))
	chart.Line(limitLine, web.Point{Y: deadline}, web.Point{X: 1, Y: deadline})

	// A batch that never ended is drawn at the top.
	place := func(night int, b batch) web.Point { return chart.at(night, scale.At(min(hoursLate(b), scale.High))) }
	draw := func(night int, b batch, usual, missed web.Style) {
		if b.morning == rehearsal.Missed {
			chart.mark(missed, place(night, b))
		} else if b.ran() {
			chart.mark(usual, place(night, b))
		}
	}
	for i, n := range c.Nights {
		draw(i, oldBatch(n), oldMark, oldMissedMark)
		draw(i, newBatch(n), newMark, newMissedMark)
	}

	// The label goes to the later of the platforms' worst nights.
	var (
		labelled = -1
		latest   batch
	)
	for _, of := range []func(rehearsal.Night) batch{oldBatch, newBatch} {
		night := worstNight(c, of)
		if night >= 0 && of(c.Nights[night]).ran() && (labelled < 0 || of(c.Nights[night]).lateness() > latest.lateness()) {
			labelled = night
			latest = of(c.Nights[night])
		}
	}
	if labelled >= 0 && latest.morning == rehearsal.Missed {
		above := place(labelled, latest)
		above.Y -= 13
		chart.Label(toned(c.Nights[labelled].Day+", "+latest.lateness().Rough().String()+" late", report.Bad), above)
	}

	for i, n := range c.Nights {
		chart.tipNights(finishTip(r, n), i, i+1)
	}
	for i, n := range c.Nights {
		for _, b := range []batch{oldBatch(n), newBatch(n)} {
			if b.morning == rehearsal.Missed {
				chart.tipMark(finishTip(r, n), place(i, b))
			}
		}
	}

	missed := func(name string, of func(rehearsal.Night) batch) web.Block {
		return someNights("The mornings that the "+name+" platform missed, the worst first", r,
			func(n rehearsal.Night) bool { return of(n).morning == rehearsal.Missed },
			func(a, b rehearsal.Night) int { return cmp.Compare(of(b).lateness(), of(a).lateness()) })
	}

	sentence, _ := report.MigrationVerdict(r)
	lead := "The old batch shortens as waves leave it, two months after they switch. " +
		"A platform that owns nothing runs as a shadow, and misses no morning however late it is."
	legend := slices.Concat([]web.Style{oldMark, newMark}, chart.counted(oldMissedMark, newMissedMark), []web.Style{limitLine})
	return web.Section(title, lead,
		chart.Block("When each batch ended, night by night. "+sentence), web.Legend(legend...),
		missed("new", newBatch), missed("old", oldBatch))
}

func lagStyle(n rehearsal.Night) web.Style {
	switch {
	case n.NewMorning == rehearsal.Stale:
		return staleMark
	case n.StaleTables > 0 && n.NewMorning == rehearsal.Missed:
		return staleMissedMark
	case n.StaleTables > 0:
		return staleShadowMark
	case n.Alarms > 0:
		return alarmMark
	}
	return lagMark
}

func lagTip(n rehearsal.Night) string {
	tip := n.Day + ": a lag of " + secondsText(n.LagSeconds)
	if n.StaleTables > 0 {
		tip += ", " + words.Count(n.StaleTables, "stale table")
	}
	if style := lagStyle(n); style != lagMark {
		tip += "; " + style.Meaning
	}
	return tip
}

func lagSection(title string, r report.Result) web.Block {
	c := r.Course
	lags := make([]float64, len(c.Nights))
	for i, n := range c.Nights {
		lags[i] = float64(calendar.Span(n.LagSeconds) * calendar.Second)
	}

	scale := spanScale(lags)
	chart := newNightChart(c, 190, scale.Ticks(roundSpans, roughSpan))
	for i, n := range c.Nights {
		chart.mark(lagStyle(n), chart.at(i, scale.At(lags[i])))
	}
	for i, n := range c.Nights {
		chart.tipNights(lagTip(n), i, i+1)
	}
	for i, n := range c.Nights {
		if lagStyle(n) != lagMark {
			chart.tipMark(lagTip(n), chart.at(i, scale.At(lags[i])))
		}
	}

	worst := c.Nights[slices.Index(lags, slices.Max(lags))]
	longest := fmt.Sprintf("The longest lag was %s, for %s.", secondsText(worst.LagSeconds), worst.Day)
	lead := "How long after the cutoff the last source had passed it. Stale tables reach the stores only if the new " +
		"platform owns them. " + longest
	legend := append([]web.Style{lagMark}, chart.counted(alarmMark, staleShadowMark, staleMissedMark, staleMark)...)
	stale := someNights("The mornings on which the stores got stale tables", r,
		func(n rehearsal.Night) bool { return n.NewMorning == rehearsal.Stale },
		func(a, b rehearsal.Night) int { return cmp.Compare(b.StaleTables, a.StaleTables) })

	return web.Section(title, lead, chart.Block("The lag of the slowest feed on each night. "+longest), web.Legend(legend...), stale)
}
