package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
)

// batch is what one platform did in a night.
type batch struct {
	end, deadline calendar.Time
	// morning is what the stores got from it.
	morning string
}

func oldBatch(n rehearsal.Night) batch {
	return batch{end: n.OldFinish, deadline: n.Deadline, morning: n.OldMorning}
}

func newBatch(n rehearsal.Night) batch {
	return batch{end: n.NewFinish, deadline: n.Deadline, morning: n.NewMorning}
}

func (b batch) ran() bool { return b.end != calendar.Never }

// lateness is below zero for a batch that was early, and greatest for one that never ended.
func (b batch) lateness() calendar.Span {
	if !b.ran() {
		return calendar.MaxSpan
	}
	return b.end.Sub(b.deadline)
}

// text says when it ended, as in "07:42, 42m late".
func (b batch) text(r report.Result) string {
	if !b.ran() && b.morning == rehearsal.Missed {
		return "never"
	} else if !b.ran() {
		return "did not run"
	}

	clock := b.end.Time().In(report.ZoneOf(r)).Format("15:04")
	switch late := b.lateness(); {
	case late > 0 && b.morning == rehearsal.Shadow:
		return fmt.Sprintf("%s, %s late as a shadow", clock, late.Rough())
	case late > 0:
		return fmt.Sprintf("%s, %s late", clock, late.Rough())
	default:
		return fmt.Sprintf("%s, %s early", clock, (-late).Rough())
	}
}

func (b batch) cell(r report.Result) report.Cell {
	tones := map[string]report.Tone{rehearsal.Missed: report.Bad, rehearsal.Shadow: report.Faint}
	return report.Cell{Text: b.text(r), Tone: tones[b.morning]}
}

func secondsText(seconds int64) string {
	return (calendar.Span(seconds) * calendar.Second).Rough().String()
}

// nightsOf returns the index of a month's first night, and that after its last.
func nightsOf(c *rehearsal.Course, month string) (first, end int) {
	first = slices.IndexFunc(c.Nights, func(n rehearsal.Night) bool { return strings.HasPrefix(n.Day, month) })
	end = first
	for end < len(c.Nights) && strings.HasPrefix(c.Nights[end].Day, month) {
		end++
	}
	return first, end
}

// worstNight returns the night on which a platform was latest with what it owned, or -1 if it never owned anything.
func worstNight(c *rehearsal.Course, of func(rehearsal.Night) batch) int {
	worst := -1
	for i, n := range c.Nights {
		if of(n).morning != rehearsal.Shadow && (worst < 0 || of(n).lateness() > of(c.Nights[worst]).lateness()) {
			worst = i
		}
	}
	return worst
}

// monthTally counts a month's mornings.
type monthTally struct {
	month                          string
	nights                         []rehearsal.Night
	missedOld, missedNew, staleNew int
}

func monthTallies(c *rehearsal.Course) (all []monthTally) {
	for _, month := range c.Months {
		first, end := nightsOf(c, month)
		tally := monthTally{month: month, nights: c.Nights[first:end]}
		for _, n := range tally.nights {
			if n.OldMorning == rehearsal.Missed {
				tally.missedOld++
			}
			switch n.NewMorning {
			case rehearsal.Missed:
				tally.missedNew++
			case rehearsal.Stale:
				tally.staleNew++
			}
		}
		all = append(all, tally)
	}
	return all
}

// worstSection names the nights and months that a decision has to live with.
func worstSection(title string, r report.Result) web.Block {
	c := r.Course
	terms := slices.Concat(
		[]web.Term{{Name: "worst night, new", Value: worstNightWords(r, newBatch)}},
		worstMonthTerms("worst month, new", c, func(t monthTally) int { return t.missedNew }),
		[]web.Term{{Name: "worst night, old", Value: worstNightWords(r, oldBatch)}},
		worstMonthTerms("worst month, old", c, func(t monthTally) int { return t.missedOld }),
	)

	longest := slices.MaxFunc(c.Nights, func(a, b rehearsal.Night) int { return cmp.Compare(a.NewSeconds, b.NewSeconds) })
	if longest.NewSeconds > 0 {
		text := longest.Day + ": " + secondsText(longest.NewSeconds)
		terms = append(terms, web.Term{Name: "longest new batch", Value: toned(text, report.Plain)})
	}

	d := slices.MaxFunc(c.Domains, func(a, b rehearsal.Domain) int {
		return cmp.Compare(slices.Max(a.Charged)/a.Budget, slices.Max(b.Charged)/b.Budget)
	})
	dearest := dearestMonth(d)
	text := fmt.Sprintf("%s: %s was charged %s", c.Months[dearest], d.Name, chargeText(d, dearest))
	terms = append(terms, web.Term{Name: "fullest budget", Value: toned(text, chargeTone(d, dearest))})

	return web.Section(title, "A night has the date of the business day whose data it loads.", web.Terms(terms...))
}

// worstMonthTerms names the month in which a platform missed the most mornings, if it missed any.
func worstMonthTerms(name string, c *rehearsal.Course, missed func(monthTally) int) []web.Term {
	worst := slices.MaxFunc(monthTallies(c), func(a, b monthTally) int { return cmp.Compare(missed(a), missed(b)) })
	if missed(worst) == 0 {
		return nil
	}

	text := fmt.Sprintf("%s: missed %d of %s", worst.month, missed(worst), words.Count(len(worst.nights), "morning"))
	return []web.Term{{Name: name, Value: toned(text, report.Bad)}}
}

func worstNightWords(r report.Result, of func(rehearsal.Night) batch) web.Words {
	worst := worstNight(r.Course, of)
	if worst < 0 {
		return toned("it never owned anything", report.Faint)
	}

	n := r.Course.Nights[worst]
	shown := of(n).cell(r)
	if !of(n).ran() {
		return toned(n.Day+": it never came out", shown.Tone)
	}
	return toned(n.Day+": out at "+shown.Text, shown.Tone)
}

// nightsSection has every figure of the charts as text, for a reader who cannot point at a mark.
func nightsSection(title string, r report.Result) web.Block {
	tallies := monthTallies(r.Course)
	count := func(heading string, alarm report.Tone, of func(monthTally) int) report.Column {
		return report.ColumnOf(heading, true, tallies, func(t monthTally) report.Cell {
			if of(t) == 0 {
				return report.Cell{Text: "0", Tone: report.Faint}
			}
			return report.Cell{Text: words.Number(of(t)), Tone: alarm}
		})
	}
	columns := []report.Column{
		report.ColumnOf("month", false, tallies, func(t monthTally) report.Cell { return report.Cell{Text: t.month} }),
		count("missed, old", report.Bad, func(t monthTally) int { return t.missedOld }),
		count("missed, new", report.Bad, func(t monthTally) int { return t.missedNew }),
		count("stale, new", report.Wary, func(t monthTally) int { return t.staleNew }),
	}

	var months []web.Block
	for _, t := range tallies {
		name := "The nights of " + t.month
		months = append(months, web.Folded(name, webTable(name, nightColumns(r, t.nights))))
	}
	return web.Section(title, "The mornings that the stores missed in each month, or got with stale tables.",
		web.LongTable("The mornings", shownRows, webColumns(columns)...), web.Folded("Every night", months...))
}

func nightColumns(r report.Result, nights []rehearsal.Night) []report.Column {
	return []report.Column{
		report.ColumnOf("night", false, nights, func(n rehearsal.Night) report.Cell { return report.Cell{Text: n.Day} }),
		report.ColumnOf("old batch", false, nights, func(n rehearsal.Night) report.Cell { return oldBatch(n).cell(r) }),
		report.ColumnOf("new batch", false, nights, func(n rehearsal.Night) report.Cell { return newBatch(n).cell(r) }),
		report.ColumnOf("new one took", true, nights, func(n rehearsal.Night) report.Cell {
			if !newBatch(n).ran() {
				return report.Cell{}
			}
			return report.Cell{Text: secondsText(n.NewSeconds)}
		}),
		report.ColumnOf("feed lag", true, nights, func(n rehearsal.Night) report.Cell { return report.Cell{Text: secondsText(n.LagSeconds)} }),
		report.ColumnOf("stale tables", true, nights, func(n rehearsal.Night) report.Cell {
			if n.NewMorning == rehearsal.Stale {
				return report.Cell{Text: words.Number(n.StaleTables), Tone: report.Bad}
			}
			return report.Cell{Text: words.Number(n.StaleTables), Tone: report.Faint}
		}),
	}
}

// someNights is a table of the nights that pass a test, in an order, or nothing if there are none.
func someNights(title string, r report.Result, keep func(rehearsal.Night) bool, order func(a, b rehearsal.Night) int) web.Block {
	const shown = 5

	nights := slices.DeleteFunc(slices.Clone(r.Course.Nights), func(n rehearsal.Night) bool { return !keep(n) })
	if len(nights) == 0 {
		return web.Block{}
	}

	slices.SortStableFunc(nights, order)
	return web.Stack(web.Heading(title), web.LongTable(title, shown, webColumns(nightColumns(r, nights))...))
}
