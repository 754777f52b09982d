package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/tables/reconcile"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

var (
	limitLine = web.Style{Shape: web.Dashed, Tone: web.Bad, Meaning: "the deadline"}
	viewsLine = web.Style{Shape: web.Stroke, Tone: web.Wary, Meaning: "consumers on a legacy view"}
	namesLine = web.Style{Shape: web.Stroke, Tone: web.Accent, Meaning: "consumers on a new name"}
	copyLine  = web.Style{Shape: web.Dashed, Tone: web.Plain, Meaning: "tables copied back each night"}
	spentBar  = web.Style{Shape: web.Solid, Tone: web.Accent, Meaning: "a month's chargeback"}
	overBar   = web.Style{Shape: web.Hatched, Tone: web.Bad, Meaning: "over budget"}

	monthStyles = map[string]web.Style{
		rehearsal.InLegacy: {Shape: web.Wash, Tone: web.Faint, Meaning: "old platform only"},
		rehearsal.Clean:    {Shape: web.Hollow, Tone: web.Good, Meaning: "dual-run, clean"},
		rehearsal.Differed: {Shape: web.Hatched, Tone: web.Bad, Meaning: "dual-run, spoiled by a difference"},
		rehearsal.InNew:    {Shape: web.Solid, Tone: web.Good, Meaning: "the new platform owns it"},
	}
)

// migrationPage is the dashboard of one rehearsal, or of several, one after another.
func migrationPage(results []report.Result) *web.Page {
	footer := append(digests(results), report.ModelNote)
	if len(results) == 1 {
		return &web.Page{
			Command: "hatbus run",
			Subject: report.Label(results[0]) + ": " + subject(results),
			Verdict: toned(report.MigrationVerdict(results[0])),
			Body:    dashboard(results[0], ""),
			Footer:  footer,
		}
	}

	var sentences []string
	worst := report.Good
	body := []web.Block{webTable("Requirements", report.RequirementColumns(results))}
	for _, r := range results {
		outcome := "keeps every promise"
		if failed := r.Migration.Failed(); failed != nil {
			outcome = "fails " + words.List(failed, "and")
			worst = report.Bad
		}
		sentences = append(sentences, fmt.Sprintf("%s misses %s on the old platform and %s on the new, and %s.",
			report.Label(r), words.Count(r.Migration.MissedOld, "morning"), words.Number(r.Migration.MissedNew), outcome))
		body = append(body, dashboard(r, report.Label(r)+": ")...)
	}
	if slices.ContainsFunc(results, report.MixesFigures) {
		sentences = append(sentences, "This rests on assumed figures, which are listed below.")
	}

	return &web.Page{
		Command: "hatbus compare",
		Subject: subject(results),
		Verdict: toned(strings.Join(sentences, " "), worst),
		Body:    body,
		Footer:  footer,
	}
}

// dashboard has the sections of one rehearsal. Among those of others, their titles start with a prefix.
func dashboard(r report.Result, prefix string) []web.Block {
	c := r.Course
	return []web.Block{
		when(prefix == "", migrationFigures(r.Migration)),
		worstSection(prefix+"At its worst", r),
		promisesSection(prefix+"The promises", r.Migration),
		finishSection(prefix+"Each night's finish", r),
		lagSection(prefix+"Change-feed lag and stale tables", r),
		nightsSection(prefix+"Month by month, and night by night", r),
		switchesSection(prefix+"The waves", c),
		waveCausesSection(prefix+"Differences by cause", c),
		costSection(prefix+"Cost against budget", c),
		useSection(prefix+"Use of the old names", c),
		assumedSection(prefix+"What was assumed", r.Setup.Figures),
	}
}

func migrationFigures(m *rehearsal.Verdict) web.Block {
	return web.Figures(
		web.Term{Name: "mornings missed, old", Value: countWords("partial", int64(m.MissedOld))},
		web.Term{Name: "mornings missed, new", Value: countWords("wrong", int64(m.MissedNew))},
		web.Term{Name: "tables switched", Value: countWords("", int64(m.Switched))},
		web.Term{Name: "requirements that fail", Value: countWords("wrong", int64(len(m.Failed())))},
	)
}

// promisesSection puts those that fail first.
func promisesSection(title string, m *rehearsal.Verdict) web.Block {
	var failed, held []web.Block
	for _, q := range m.Requirements {
		verdict := report.PassCell(q)
		heading := web.Heading(q.ID+": "+q.Promise, toned(verdict.Text, verdict.Tone))
		if q.Passed {
			held = append(held, web.Stack(heading, web.Text(web.Faint, q.Evidence)))
		} else {
			failed = append(failed, web.Stack(heading, web.Text(web.Plain, q.Evidence)))
		}
	}
	return web.Section(title, "", web.Grid(append(failed, held...)...))
}

func assumedSection(title string, figures *scenarios.Figures) web.Block {
	if len(figures.Assumed) == 0 {
		return web.Block{}
	}

	terms := func(all []scenarios.Figure) web.Block {
		var terms []web.Term
		for _, figure := range all {
			name := strings.NewReplacer("migration.", "", "_", " ", ".", ": ").Replace(figure.Key)
			terms = append(terms, web.Term{Name: name, Value: toned(figure.Value, report.Plain)})
		}
		return web.LongTerms(shownRows, terms...)
	}

	if len(figures.Given) == 0 {
		return web.Section(title, report.FictionalNote, terms(figures.Assumed))
	}
	lead := "These figures were not given. They are those of the built-in estate, a fictional retailer's, " +
		"and the result rests on them as much as on the given ones."
	return web.Section(title, lead, terms(figures.Assumed), web.Folded("The figures that were given", terms(figures.Given)))
}

func monthTicks(c *rehearsal.Course) (ticks []web.Tick) {
	for i, month := range c.Months {
		ticks = append(ticks, web.Tick{At: (float64(i) + 0.5) / float64(len(c.Months)), Label: month})
	}
	return web.Evenly(ticks)
}

// monthSpan returns the edges of a month's bar.
func monthSpan(c *rehearsal.Course, month int) (left, right float64) {
	return (float64(month) + 0.04) / float64(len(c.Months)), (float64(month) + 0.96) / float64(len(c.Months))
}

func switchesSection(title string, c *rehearsal.Course) web.Block {
	// inState names the months that a wave spent in a state.
	inState := func(w rehearsal.Wave, state string) (months []string) {
		for month, its := range w.Months {
			if its == state {
				months = append(months, c.Months[month])
			}
		}
		return months
	}

	columns := append(report.WaveColumns(c, false)[:2],
		report.ColumnOf("spoiled months", false, c.Waves, func(w rehearsal.Wave) report.Cell {
			return report.Cell{Text: cmp.Or(strings.Join(inState(w, rehearsal.Differed), ", "), "none")}
		}),
		report.ColumnOf("switched in", false, c.Waves, func(w rehearsal.Wave) report.Cell {
			if months := inState(w, rehearsal.InNew); months != nil {
				return report.Cell{Text: months[0]}
			}
			return report.Cell{Text: "never", Tone: report.Bad}
		}))

	legend := web.Legend(monthStyles[rehearsal.InLegacy], monthStyles[rehearsal.Differed],
		monthStyles[rehearsal.Clean], monthStyles[rehearsal.InNew])
	return web.Section(title, "A difference spoils its month, and the count of clean ones starts again.",
		wavesChart(c), legend, web.LongTable("When each wave switched", shownRows, webColumns(columns)...))
}

func wavesChart(c *rehearsal.Course) web.Block {
	const lane = 28.0
	chart := web.NewChart(lane*float64(len(c.Waves)), web.Width(fmt.Sprint("wave ", len(c.Waves))), 0)
	for i, w := range c.Waves {
		y := lane * (float64(i) + 0.5)
		chart.Left(toned(fmt.Sprint("wave ", i+1), report.Plain), y)

		for month, state := range w.Months {
			left, right := monthSpan(c, month)
			tip := fmt.Sprintf("wave %d, of %s, in %s: %s", i+1, words.Count(w.Tables, "table"), c.Months[month], monthStyles[state].Meaning)
			chart.Bar(monthStyles[state], left, right, y-10, y+10)
			chart.Tip(tip, left, right, y-10, y+10)
		}
	}

	chart.XAxis(monthTicks(c), false)
	return chart.Block("Each wave's state, month by month.")
}

// waveCausesSection leaves late rows out of its chart, since they are many and no difference.
func waveCausesSection(title string, c *rehearsal.Course) web.Block {
	causes := c.Causes()
	lead := fmt.Sprintf("Rows of the nightly samples. %s more came after the cutoff, which is no difference.", words.Number(causes.Late))

	causes.Late = 0
	shown := slices.DeleteFunc(slices.Clone(reconcile.AllCauses), func(cause reconcile.Cause) bool { return cause == reconcile.Late })
	return web.Section(title, lead, causesChart(causes, shown), webTable("Waves", report.WaveColumns(c, false)))
}

func amountText(amount float64) string { return words.Number(int64(math.Round(amount))) }

// chargeText sets a month's charge against its budget.
func chargeText(d rehearsal.Domain, month int) string {
	return fmt.Sprintf("%s of %s, or %.0f%%", amountText(d.Charged[month]), amountText(d.Budget), 100*d.Charged[month]/d.Budget)
}

func dearestMonth(d rehearsal.Domain) int { return slices.Index(d.Charged, slices.Max(d.Charged)) }

func chargeTone(d rehearsal.Domain, month int) report.Tone {
	if d.Charged[month] > d.Budget {
		return report.Bad
	}
	return report.Plain
}

func costSection(title string, c *rehearsal.Course) web.Block {
	var panels []web.Block
	for _, d := range c.Domains {
		dearest := dearestMonth(d)
		summary := fmt.Sprintf("At most %s, in %s.", chargeText(d, dearest), c.Months[dearest])
		head := web.Stack(web.Heading(d.Name), web.Text(webTones[chargeTone(d, dearest)], summary))
		panels = append(panels, web.Panel(head, costChart(c, d, summary)))
	}

	columns := []report.Column{report.ColumnOf("month", false, c.Months, func(month string) report.Cell { return report.Cell{Text: month} })}
	for _, d := range c.Domains {
		charges := report.Column{Heading: d.Name, Figures: true}
		for month, charged := range d.Charged {
			text := fmt.Sprintf("%s (%.0f%%)", amountText(charged), 100*charged/d.Budget)
			charges.Cells = append(charges.Cells, report.Cell{Text: text, Tone: chargeTone(d, month)})
		}
		columns = append(columns, charges)
	}

	return web.Section(title, "Each domain's chargeback, against its budget for a month.",
		web.Grid(panels...),
		web.Legend(spentBar, overBar, limitLine.Means("the budget")),
		web.Folded("Each month's charges, with their share of the budget", webTable("The charges", columns)))
}

func costChart(c *rehearsal.Course, d rehearsal.Domain, summary string) web.Block {
	scale := web.Scale{High: max(d.Budget, slices.Max(d.Charged))}
	ticks := scale.Ticks(scale.Round(), wholeNumber)
	chart := web.NewChart(120, widest(ticks), 0)
	chart.YAxis(ticks)

	for month, charged := range d.Charged {
		style := spentBar
		if charged > d.Budget {
			style = overBar
		}

		left, right := monthSpan(c, month)
		chart.Bar(style, left, right, chart.Y(scale.At(charged)), chart.Y(0))
		chart.Tip(fmt.Sprintf("%s in %s: %s", d.Name, c.Months[month], chargeText(d, month)), left, right, 0, chart.Y(0))
	}

	budget := chart.Y(scale.At(d.Budget))
	chart.Line(limitLine, web.Point{Y: budget}, web.Point{X: 1, Y: budget})
	chart.XAxis(monthTicks(c), false)
	return chart.Block("The charges of " + d.Name + ". " + summary)
}

func useText(n rehearsal.Night) string {
	return fmt.Sprintf("%s on a legacy view, %s on a new name, and %s copied back",
		words.Count(n.OnViews, "consumer"), words.Number(n.OnNewNames), words.Count(n.CopiedBack, "table"))
}

func useSection(title string, c *rehearsal.Course) web.Block {
	scale := web.Scale{High: 1}
	for _, n := range c.Nights {
		scale.High = max(scale.High, float64(max(n.OnViews, n.OnNewNames, n.CopiedBack)))
	}

	chart := newNightChart(c, 190, scale.Ticks(scale.Round(), wholeNumber))
	line := func(style web.Style, count func(rehearsal.Night) int) {
		var points []web.Point
		for i, n := range c.Nights {
			points = append(points, chart.at(i, scale.At(float64(count(n)))))
		}
		chart.Line(style, points...)
	}
	line(viewsLine, func(n rehearsal.Night) int { return n.OnViews })
	line(namesLine, func(n rehearsal.Night) int { return n.OnNewNames })
	line(copyLine, func(n rehearsal.Night) int { return n.CopiedBack })

	for _, month := range c.Months {
		first, end := nightsOf(c, month)
		last := c.Nights[end-1]
		chart.tipNights(last.Day+": "+useText(last), first, end)
	}

	atEnd := "In the end there are " + useText(c.Nights[len(c.Nights)-1]) + "."
	return web.Section(title, "An old table or its view retires only once nothing reads it. "+atEnd,
		chart.Block(atEnd), web.Legend(viewsLine, namesLine, copyLine))
}
