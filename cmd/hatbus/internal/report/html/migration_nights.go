package html

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report/web"
	"github.com/hatbus/hatbus/internal/migration/rehearsal"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
)

// batch is what one platform did in a night.
type batch struct {
	end      calendar.Time
	deadline calendar.Time
	// morning is what the stores got from it.
	morning string
}

// platform picks one platform's batch out of a night. It is oldBatch or newBatch.
type platform func(rehearsal.Night) batch

func oldBatch(night rehearsal.Night) batch {
	return batch{end: night.OldFinish, deadline: night.Deadline, morning: night.OldMorning}
}

func newBatch(night rehearsal.Night) batch {
	return batch{end: night.NewFinish, deadline: night.Deadline, morning: night.NewMorning}
}

func (b batch) ran() bool {
	return b.end != calendar.Never
}

func (b batch) missed() bool {
	return b.morning == rehearsal.Missed
}

// lateness is below zero for a batch that was early, and greatest for one that never ended.
func (b batch) lateness() calendar.Span {
	if !b.ran() {
		return calendar.MaxSpan
	}
	return b.end.Sub(b.deadline)
}

// text says when the batch ended, as in "07:42, 42m late".
func (b batch) text(zone *time.Location) string {
	switch {
	case !b.ran() && b.missed():
		return "never"
	case !b.ran():
		return "did not run"
	}

	clock := b.end.Time().In(zone).Format("15:04")
	late := b.lateness()
	switch {
	case late <= 0:
		return fmt.Sprintf("%s, %s early", clock, (-late).Rough())
	case b.morning == rehearsal.Shadow:
		return fmt.Sprintf("%s, %s late as a shadow", clock, late.Rough())
	}
	return fmt.Sprintf("%s, %s late", clock, late.Rough())
}

func (b batch) tone() report.Tone {
	switch b.morning {
	case rehearsal.Missed:
		return report.Bad
	case rehearsal.Shadow:
		return report.Faint
	}
	return report.Plain
}

func secondsText(seconds int64) string {
	return report.RoughSeconds(seconds).String()
}

// nightsOf returns the index of a month's first night, and that after its last.
func nightsOf(course *rehearsal.Course, month string) (first, end int) {
	inMonth := func(night rehearsal.Night) bool { return strings.HasPrefix(night.Day, month) }

	first = slices.IndexFunc(course.Nights, inMonth)
	end = first
	for end < len(course.Nights) && inMonth(course.Nights[end]) {
		end++
	}
	return first, end
}

// worstNight returns the index of the night on which a platform was latest with what it owned.
// It finds none if the platform never owned anything.
func worstNight(course *rehearsal.Course, batchOf platform) (worst int, found bool) {
	for i, night := range course.Nights {
		b := batchOf(night)
		if b.morning == rehearsal.Shadow {
			continue
		}
		if !found || b.lateness() > batchOf(course.Nights[worst]).lateness() {
			worst = i
			found = true
		}
	}
	return worst, found
}

// monthNights is a month with its nights.
type monthNights struct {
	label  string
	nights []rehearsal.Night
}

func nightsByMonth(course *rehearsal.Course) []monthNights {
	months := make([]monthNights, len(course.Months))
	for i, label := range course.Months {
		first, end := nightsOf(course, label)
		months[i] = monthNights{label: label, nights: course.Nights[first:end]}
	}
	return months
}

// nightsWith returns the nights after which the stores got such a morning from a platform.
func nightsWith(nights []rehearsal.Night, batchOf platform, morning string) []rehearsal.Night {
	return report.Filter(nights, func(night rehearsal.Night) bool { return batchOf(night).morning == morning })
}

func (m monthNights) count(batchOf platform, morning string) int {
	return len(nightsWith(m.nights, batchOf, morning))
}

// worstSection names the nights and months that a decision has to live with.
func worstSection(title string, r *scenarios.Result) web.Block {
	const lead = "A night has the date of the business day whose data it loads."

	terms := slices.Concat(worstTerms(r, "new", newBatch), worstTerms(r, "old", oldBatch))

	longest := slices.MaxFunc(r.Course.Nights, func(a, b rehearsal.Night) int {
		return cmp.Compare(a.NewSeconds, b.NewSeconds)
	})
	if longest.NewSeconds > 0 {
		terms = append(terms, plainTerm("longest new batch", longest.Day+": "+secondsText(longest.NewSeconds)))
	}

	terms = append(terms, fullestBudgetTerm(r.Course))
	return web.Section(title, lead, web.Terms(terms...))
}

// worstTerms names a platform's worst night and, if it missed any morning, the month in which it missed most.
func worstTerms(r *scenarios.Result, name string, batchOf platform) []web.Term {
	terms := []web.Term{{Name: "worst night, " + name, Value: worstNightWords(r, batchOf)}}

	missed := func(month monthNights) int { return month.count(batchOf, rehearsal.Missed) }
	worst := slices.MaxFunc(nightsByMonth(r.Course), func(a, b monthNights) int {
		return cmp.Compare(missed(a), missed(b))
	})
	if missed(worst) == 0 {
		return terms
	}

	text := fmt.Sprintf("%s: missed %d of %s", worst.label, missed(worst), words.Count(len(worst.nights), "morning"))
	return append(terms, web.Term{Name: "worst month, " + name, Value: web.Bad.Words(text)})
}

func worstNightWords(r *scenarios.Result, batchOf platform) web.Words {
	worst, found := worstNight(r.Course, batchOf)
	if !found {
		return web.Faint.Words("it never owned anything")
	}

	night := r.Course.Nights[worst]
	b := batchOf(night)
	if !b.ran() {
		return toned(night.Day+": it never came out", b.tone())
	}
	return toned(night.Day+": out at "+b.text(report.Zone(r)), b.tone())
}

func fullestBudgetTerm(course *rehearsal.Course) web.Term {
	domain := slices.MaxFunc(course.Domains, func(a, b rehearsal.Domain) int {
		return cmp.Compare(slices.Max(a.Charged)/a.Budget, slices.Max(b.Charged)/b.Budget)
	})
	month := costliestMonth(domain)

	text := fmt.Sprintf("%s: %s was charged %s", course.Months[month], domain.Name, chargeText(domain, month))
	return web.Term{Name: "fullest budget", Value: toned(text, chargeTone(domain, month))}
}

// nightsSection has every figure of the charts as text, for a reader who cannot point at a mark.
func nightsSection(title string, r *scenarios.Result) web.Block {
	const lead = "The mornings that the stores missed in each month, or got with stale tables."

	mornings := report.NewTable(
		report.TextColumn("month"),
		report.FigureColumn("missed, old"),
		report.FigureColumn("missed, new"),
		report.FigureColumn("stale, new"),
	)
	var folds []web.Block
	for _, month := range nightsByMonth(r.Course) {
		mornings.AddRow(
			report.Plain.Cell(month.label),
			morningsCell(month.count(oldBatch, rehearsal.Missed), report.Bad),
			morningsCell(month.count(newBatch, rehearsal.Missed), report.Bad),
			morningsCell(month.count(newBatch, rehearsal.Stale), report.Wary),
		)

		name := "The nights of " + month.label
		folds = append(folds, web.Folded(name, fullTable(name, nightTable(r, month.nights))))
	}
	return web.Section(title, lead, longTable("The mornings", shownRows, mornings), web.Folded("Every night", folds...))
}

func morningsCell(count int, alarm report.Tone) report.Cell {
	if count == 0 {
		return report.Faint.Cell("0")
	}
	return alarm.Cell(words.Number(count))
}

func nightTable(r *scenarios.Result, nights []rehearsal.Night) report.Table {
	table := report.NewTable(
		report.TextColumn("night"),
		report.TextColumn("old batch"),
		report.TextColumn("new batch"),
		report.FigureColumn("new one took"),
		report.FigureColumn("feed lag"),
		report.FigureColumn("stale tables"),
	)

	zone := report.Zone(r)
	batchCell := func(b batch) report.Cell { return b.tone().Cell(b.text(zone)) }
	for _, night := range nights {
		took := ""
		if newBatch(night).ran() {
			took = secondsText(night.NewSeconds)
		}
		staleTone := report.Faint
		if night.NewMorning == rehearsal.Stale {
			staleTone = report.Bad
		}

		table.AddRow(
			report.Plain.Cell(night.Day),
			batchCell(oldBatch(night)),
			batchCell(newBatch(night)),
			report.Plain.Cell(took),
			report.Plain.Cell(secondsText(night.LagSeconds)),
			staleTone.Cell(words.Number(night.StaleTables)),
		)
	}
	return table
}

// nightList is a table of some nights under a heading, or nothing if there are none.
func nightList(title string, r *scenarios.Result, nights []rehearsal.Night) web.Block {
	const shownNights = 5

	if len(nights) == 0 {
		return web.Block{}
	}
	return web.Stack(web.Heading(title), longTable(title, shownNights, nightTable(r, nights)))
}
