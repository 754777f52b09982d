package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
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
func (p *page) timeline(r result) {
	shown, tied := worstFirst(r)
	slices.Sort(shown)
	runs := runsOf(r, shown)

	unit := r.Setup.Every
	slots := []column{{heading: "by due"}, {heading: "+1 " + unit}, {heading: "+2 " + unit + "s"}, {heading: "later"}}
	used := 1
	for _, period := range shown {
		for slot, marks := range marksOf(r, period, runs[r.Periods[period].Label], len(slots)) {
			if slots[slot].cells = append(slots[slot].cells, cell{text: condense(marks)}); len(marks) > 0 {
				used = max(used, slot+1)
			}
		}
	}
	p.table(slices.Concat(
		[]column{columnOf("period", false, shown, func(period int) cell { return cell{text: r.Periods[period].Label} })},
		slots[:used],
		[]column{columnOf("in the end", false, shown, func(period int) cell { return ending(&r.Periods[period]) })},
	))

	legend := arrivalMark + " a chunk arrives   ○ empty run   ◐ partial run   ● whole run"
	if blockedRuns(r) > 0 {
		legend += "   ⊘ blocked run"
	}
	p.line(faint, "%s", legend)
	if len(shown) < len(r.Periods) {
		p.line(faint, "These are the %d worst of %s; --explain PERIOD tells the story of any.", len(shown), words.Count(len(r.Periods), "period"))
	}
	if tied > 0 {
		p.line(faint, "%s", tiedNote(tied))
	}
}

// tiedNote keeps the reader from taking the periods that are shown for worse than all the others.
func tiedNote(tied int) string {
	return words.Count(tied, "other period") + words.Pick(tied, " is", " are") + " no better than the least of these."
}

// runsOf returns the runs of some periods, by label.
func runsOf(r result, periods []int) map[string][]sink.Run {
	runs := map[string][]sink.Run{}
	for _, period := range periods {
		runs[r.Periods[period].Label] = nil
	}
	for _, run := range r.Runs {
		if own, ok := runs[run.Period]; ok {
			runs[run.Period] = append(own, run)
		}
	}
	return runs
}

// marksOf merges a period's arrivals and runs by time, and sorts them into slots.
func marksOf(r result, period int, runs []sink.Run, slots int) [][]string {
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
func dueAt(r result, period int) event.Time {
	last := len(r.Periods) - 1
	if period <= last {
		return r.Periods[period].DueAt
	}
	due, past := r.Periods[last].DueAt.Time().In(zoneOf(r)), period-last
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

func ending(p *sink.Period) cell {
	switch {
	case p.State == sink.Absent && p.Unfinished:
		return cell{text: "absent, and unfinished", tone: bad}
	case p.State == sink.Absent:
		return cell{"absent", faint}
	case p.State == sink.Missing && p.WaitsFor != "":
		return cell{"missing: waits for ever", bad}
	case p.State == sink.Missing:
		return cell{"missing", bad}
	}
	end := cell{text: string(p.State)}
	if p.State == sink.Stale {
		end.tone = wary
	}
	if late := p.WholeAt.Sub(p.DueAt); late > 0 {
		end.text += fmt.Sprintf(", %s late", late.Rough())
	}
	if isUnfinished(p) {
		end = cell{end.text + ", but unfinished", bad}
	}
	return end
}
