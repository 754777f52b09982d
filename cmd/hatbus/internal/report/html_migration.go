package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/calendar"
	"github.com/hatbus/hatbus/internal/migration"
	"github.com/hatbus/hatbus/internal/reconcile"
	"github.com/hatbus/hatbus/internal/words"
)

var (
	oldMark   = web.Style{Shape: web.Dash, Tone: web.Wary, Meaning: "the old batch ends"}
	newMark   = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the new batch ends"}
	lateMark  = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "the new batch ends after the deadline"}
	limitLine = web.Style{Shape: web.Dashed, Tone: web.Bad, Meaning: "the deadline"}
	lagMark   = web.Style{Shape: web.Speck, Tone: web.Accent, Meaning: "the slowest feed passes the cutoff"}
	staleMark = web.Style{Shape: web.Cross, Tone: web.Bad, Meaning: "too late: its tables ran stale"}
	alarmMark = web.Style{Shape: web.Ring, Tone: web.Wary, Meaning: "an alarm was raised"}
	viewsLine = web.Style{Shape: web.Stroke, Tone: web.Wary, Meaning: "consumers on a legacy view"}
	namesLine = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "consumers on a new name"}
	copyLine  = web.Style{Shape: web.Dashed, Tone: web.Plain, Meaning: "tables copied back each night"}
	spentBar  = web.Style{Shape: web.Solid, Tone: web.Accent, Meaning: "a month's chargeback"}
	overBar   = web.Style{Shape: web.Hatched, Tone: web.Bad, Meaning: "over budget"}

	monthStyles = map[string]web.Style{
		migration.InLegacy: {Shape: web.Wash, Tone: web.Faint, Meaning: "old platform only"},
		migration.Clean:    {Shape: web.Hollow, Tone: web.Good, Meaning: "dual-run, clean"},
		migration.Differed: {Shape: web.Hatched, Tone: web.Bad, Meaning: "dual-run, spoiled by a difference"},
		migration.InNew:    {Shape: web.Solid, Tone: web.Good, Meaning: "the new platform owns it"},
	}
)

// migrationPage is the dashboard of one rehearsal, or of several, one after another.
func migrationPage(results []result) *web.Page {
	page := &web.Page{Command: "hatbus run", Subject: label(results[0]) + ": " + subject(results), Verdict: toned(migrationVerdict(results[0])), Footer: append(digests(results), modelNote)}
	if len(results) == 1 {
		page.Body = dashboard(results[0], "")
		return page
	}
	sentences, worst := make([]string, len(results)), good
	for i, r := range results {
		outcome := "keeps every promise"
		if failed := r.Migration.Failed(); failed != nil {
			outcome, worst = "fails "+words.List(failed, "and"), bad
		}
		sentences[i] = fmt.Sprintf("%s misses %s on the old platform and %s on the new, and %s.",
			label(r), words.Count(r.Migration.MissedOld, "morning"), words.Number(r.Migration.MissedNew), outcome)
	}
	page.Command, page.Subject, page.Verdict = "hatbus compare", subject(results), toned(strings.Join(sentences, " "), worst)
	page.Body = []web.Block{webTable("Requirements", requirementColumns(results))}
	for _, r := range results {
		page.Body = append(page.Body, dashboard(r, label(r)+": ")...)
	}
	return page
}

func dashboard(r result, prefix string) []web.Block {
	c, m := r.Course, r.Migration
	var promises []web.Block
	for _, q := range m.Requirements {
		verdict := passCell(q)
		promises = append(promises, web.Stack(web.Heading(q.ID+": "+q.Promise, toned(verdict.text, verdict.tone)), web.Text(web.Faint, q.Evidence)))
	}
	causes := c.Causes()
	// Late rows are many, and no difference.
	late := causes.Late
	causes.Late = 0
	return []web.Block{
		when(prefix == "", web.Figures(
			web.Term{Name: "mornings missed, old", Value: countWords("partial", int64(m.MissedOld))}, web.Term{Name: "mornings missed, new", Value: countWords("wrong", int64(m.MissedNew))},
			web.Term{Name: "tables switched", Value: countWords("", int64(m.Switched))}, web.Term{Name: "requirements that fail", Value: countWords("wrong", int64(len(m.Failed())))})),
		web.Section(prefix+"The promises", "", web.Grid(promises...)),
		web.Section(prefix+"Each night's finish", "The old batch shortens as waves leave it, two months after they switch.", finishChart(r), web.Legend(oldMark, newMark, lateMark, limitLine)),
		web.Section(prefix+"The waves", "A difference spoils its month, and the count of clean ones starts again.", wavesChart(c),
			web.Legend(monthStyles[migration.InLegacy], monthStyles[migration.Differed], monthStyles[migration.Clean], monthStyles[migration.InNew])),
		web.Section(prefix+"Differences by cause", fmt.Sprintf("Rows of the nightly samples. %s more came after the cutoff, which is no difference.", words.Number(late)),
			causesChart(causes, slices.DeleteFunc(slices.Clone(reconcile.AllCauses), func(c reconcile.Cause) bool { return c == reconcile.Late })), webTable("Waves", waveColumns(c, false))),
		web.Section(prefix+"Change-feed lag", "How long after the cutoff the last source had passed it.", lagChart(c), web.Legend(lagMark, alarmMark, staleMark)),
		web.Section(prefix+"Cost against budget", "", web.Grid(costCharts(c)...), web.Legend(spentBar, overBar, limitLine.Means("the budget"))),
		web.Section(prefix+"Use of the old names", "An old table retires only once nothing reads it.", useChart(c), web.Legend(viewsLine, namesLine, copyLine)),
	}
}

// nightChart has the nights along it, and draws its axes.
func nightChart(c *migration.Course, height float64, ticks []web.Tick) (chart *web.Chart, x func(night int) float64) {
	x = func(night int) float64 { return (float64(night) + 0.5) / float64(len(c.Nights)) }
	var months []web.Tick
	for _, month := range c.Months {
		first := slices.IndexFunc(c.Nights, func(n migration.Night) bool { return n.Day >= month })
		months = append(months, web.Tick{At: x(first), Label: month})
	}
	chart = web.NewChart(height, max(widest(ticks), web.Width("00:00")), 0)
	chart.YAxis(ticks)
	chart.XAxis(web.Evenly(months), false)
	return chart, x
}

func finishChart(r result) web.Block {
	c, scale := r.Course, web.Scale{Low: -1, High: 1}
	hours := func(n migration.Night, at calendar.Time) float64 {
		return float64(at.Sub(n.Deadline)) / float64(calendar.Hour)
	}
	for _, n := range c.Nights {
		for _, at := range []calendar.Time{n.OldFinish, n.NewFinish} {
			if at != calendar.Never {
				scale.Low, scale.High = min(scale.Low, hours(n, at)), max(scale.High, hours(n, at))
			}
		}
	}
	values := web.Scale{High: max(scale.High, -scale.Low)}.Round()
	for i := range slices.Backward(values) {
		values = slices.Insert(values, i+1, -values[i])
	}
	deadline := c.Nights[0].Deadline.Time().In(zoneOf(r))
	chart, x := nightChart(c, 260, scale.Ticks(values, func(hours float64) string {
		if scale.High >= 12 && hours != 0 {
			return map[bool]string{true: "+", false: "−"}[hours > 0] + roughSpan(math.Abs(hours)*float64(calendar.Hour))
		}
		return deadline.Add(time.Duration(hours) * time.Hour).Format("15:04")
	}))
	chart.Line(limitLine, web.Point{Y: chart.Y(scale.At(0))}, web.Point{X: 1, Y: chart.Y(scale.At(0))})
	for i, n := range c.Nights {
		mark := func(style web.Style, at calendar.Time) {
			if at != calendar.Never {
				chart.Mark(style, web.Point{X: x(i), Y: chart.Y(scale.At(hours(n, at)))})
			}
		}
		if mark(oldMark, n.OldFinish); n.NewFinish > n.Deadline {
			mark(lateMark, n.NewFinish)
		} else {
			mark(newMark, n.NewFinish)
		}
	}
	sentence, _ := migrationVerdict(r)
	return chart.Block("When each batch ended, night by night. " + sentence)
}

func monthTicks(c *migration.Course) (ticks []web.Tick) {
	for i, month := range c.Months {
		ticks = append(ticks, web.Tick{At: (float64(i) + 0.5) / float64(len(c.Months)), Label: month})
	}
	return web.Evenly(ticks)
}

// monthSpan returns the edges of a month's bar.
func monthSpan(c *migration.Course, month int) (left, right float64) {
	return (float64(month) + 0.04) / float64(len(c.Months)), (float64(month) + 0.96) / float64(len(c.Months))
}

func wavesChart(c *migration.Course) web.Block {
	const lane = 28.0
	chart := web.NewChart(lane*float64(len(c.Waves)), web.Width(fmt.Sprint("wave ", len(c.Waves))), 0)
	for i, w := range c.Waves {
		y := lane * (float64(i) + 0.5)
		chart.Left(toned(fmt.Sprint("wave ", i+1), plain), y)
		for month, state := range w.Months {
			left, right := monthSpan(c, month)
			chart.Bar(monthStyles[state], left, right, y-10, y+10)
			chart.Tip(fmt.Sprintf("wave %d, %s: %s", i+1, c.Months[month], monthStyles[state].Meaning), left, right, y-10, y+10)
		}
	}
	chart.XAxis(monthTicks(c), false)
	return chart.Block("Each wave's state, month by month.")
}

func lagChart(c *migration.Course) web.Block {
	lags := make([]float64, len(c.Nights))
	for i, n := range c.Nights {
		lags[i] = float64(calendar.Span(n.LagSeconds) * calendar.Second)
	}
	scale := spanScale(lags)
	chart, x := nightChart(c, 190, scale.Ticks(roundSpans, roughSpan))
	for i, n := range c.Nights {
		at := web.Point{X: x(i), Y: chart.Y(scale.At(lags[i]))}
		switch {
		case n.StaleTables > 0:
			chart.Mark(staleMark, at)
		case n.Alarms > 0:
			chart.Mark(alarmMark, at)
		default:
			chart.Mark(lagMark, at)
		}
	}
	return chart.Block("The lag of the slowest feed on each night, up to " + roughSpan(slices.Max(lags)) + ".")
}

func costCharts(c *migration.Course) (charts []web.Block) {
	for _, d := range c.Domains {
		scale := web.Scale{High: max(d.Budget, slices.Max(d.Charged))}
		ticks := scale.Ticks(scale.Round(), wholeNumber)
		chart := web.NewChart(120, widest(ticks), 0)
		chart.YAxis(ticks)
		for month, charged := range d.Charged {
			left, right := monthSpan(c, month)
			chart.Bar(map[bool]web.Style{false: spentBar, true: overBar}[charged > d.Budget], left, right, chart.Y(scale.At(charged)), chart.Y(0))
			chart.Tip(fmt.Sprintf("%s: %.2f", c.Months[month], charged), left, right, 0, chart.Y(0))
		}
		chart.Line(limitLine, web.Point{Y: chart.Y(scale.At(d.Budget))}, web.Point{X: 1, Y: chart.Y(scale.At(d.Budget))})
		chart.XAxis(monthTicks(c), false)
		charts = append(charts, web.Panel(web.Heading(d.Name), chart.Block(fmt.Sprintf("%s was charged up to %.0f a month, of a budget of %.0f.", d.Name, slices.Max(d.Charged), d.Budget))))
	}
	return charts
}

func useChart(c *migration.Course) web.Block {
	scale := web.Scale{High: 1}
	for _, n := range c.Nights {
		scale.High = max(scale.High, float64(max(n.OnViews, n.OnNewNames, n.CopiedBack)))
	}
	chart, x := nightChart(c, 190, scale.Ticks(scale.Round(), wholeNumber))
	for line, style := range []web.Style{viewsLine, namesLine, copyLine} {
		var points []web.Point
		for i, n := range c.Nights {
			points = append(points, web.Point{X: x(i), Y: chart.Y(scale.At(float64([...]int{n.OnViews, n.OnNewNames, n.CopiedBack}[line])))})
		}
		chart.Line(style, points...)
	}
	last := c.Nights[len(c.Nights)-1]
	return chart.Block(fmt.Sprintf("At the end %s use a legacy view, and %s a new name.", words.Count(last.OnViews, "consumer"), words.Number(last.OnNewNames)))
}
