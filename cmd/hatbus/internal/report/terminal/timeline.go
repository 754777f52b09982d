package terminal

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/sink"
)

const (
	// maxMarks is how many groups of marks a cell shows before it only counts them.
	maxMarks    = 6
	arrivalMark = "▪"
)

var runMarks = map[sink.Outcome]string{sink.Blocked: "⊘", sink.Empty: "○", sink.Partial: "◐", sink.Whole: "●"}

// timeline gives each period a line, with its arrivals and runs in columns by the due times that they came before.
func (p *page) timeline(r report.Result) {
	shown, tied := report.WorstFirst(r)
	slices.Sort(shown)
	runs := report.RunsOf(r, shown)

	unit := r.Setup.Every
	slots := []report.Column{{Heading: "by due"}, {Heading: "+1 " + unit}, {Heading: "+2 " + unit + "s"}, {Heading: "later"}}
	used := 1
	for _, period := range shown {
		for slot, marks := range marksOf(r, period, runs[r.Periods[period].Label], len(slots)) {
			if slots[slot].Cells = append(slots[slot].Cells, report.Cell{Text: condense(marks)}); len(marks) > 0 {
				used = max(used, slot+1)
			}
		}
	}
	p.table(slices.Concat(
		[]report.Column{report.ColumnOf("period", false, shown, func(period int) report.Cell { return report.Cell{Text: r.Periods[period].Label} })},
		slots[:used],
		[]report.Column{report.ColumnOf("in the end", false, shown, func(period int) report.Cell { return report.Ending(&r.Periods[period]) })},
	))

	legend := arrivalMark + " a chunk arrives   ○ empty run   ◐ partial run   ● whole run"
	if report.BlockedRuns(r) > 0 {
		legend += "   ⊘ blocked run"
	}
	p.line(report.Faint, "%s", legend)
	if len(shown) < len(r.Periods) {
		p.line(report.Faint, "These are the %d worst of %s; --explain PERIOD tells the story of any.", len(shown), words.Count(len(r.Periods), "period"))
	}
	if tied > 0 {
		p.line(report.Faint, "%s", report.TiedNote(tied))
	}
}

// marksOf merges a period's arrivals and runs by time, and sorts them into slots.
func marksOf(r report.Result, period int, runs []sink.Run, slots int) [][]string {
	marks, slot := make([][]string, slots), 0
	add := func(at event.Time, mark string) {
		for slot < slots-1 && at > dueAt(r, period+slot) {
			slot++
		}
		marks[slot] = append(marks[slot], mark)
	}
	for arrivals := r.Periods[period].Arrivals; len(arrivals)+len(runs) > 0; {
		if len(runs) == 0 || len(arrivals) > 0 && arrivals[0] <= runs[0].StartedAt {
			add(arrivals[0], arrivalMark)
			arrivals = arrivals[1:]
		} else {
			add(runs[0].StartedAt, runMarks[runs[0].Outcome])
			runs = runs[1:]
		}
	}
	return marks
}

// dueAt goes on past the calendar, for the columns of its last periods.
func dueAt(r report.Result, period int) event.Time {
	last := len(r.Periods) - 1
	if period <= last {
		return r.Periods[period].DueAt
	}
	due, past := r.Periods[last].DueAt.Time().In(report.ZoneOf(r)), period-last
	switch calendar.Every(r.Setup.Every) {
	case calendar.Monthly:
		due = due.AddDate(0, past, 0)
	case calendar.Weekly:
		due = due.AddDate(0, 0, 7*past)
	case calendar.Daily:
		due = due.AddDate(0, 0, past)
	case calendar.Hourly:
		return calendar.TimeOf(due).Add(calendar.Span(past) * calendar.Hour)
	}
	return calendar.TimeOf(due)
}

// condense writes a mark that repeats with its count. If that is still long, it gives up the order.
func condense(marks []string) string {
	if len(slices.Compact(slices.Clone(marks))) > maxMarks {
		const order = arrivalMark + "⊘○◐●"
		slices.SortFunc(marks, func(a, b string) int { return strings.Index(order, a) - strings.Index(order, b) })
	}
	var groups []string
	for len(marks) > 0 {
		count := 1
		for count < len(marks) && marks[count] == marks[0] {
			count++
		}
		group := marks[0]
		if count > 1 {
			group += "×" + strconv.Itoa(count)
		}
		groups, marks = append(groups, group), marks[count:]
	}
	return strings.Join(groups, " ")
}
