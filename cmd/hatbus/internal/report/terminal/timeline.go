package terminal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const arrivalMark = "▪"

var runMarks = map[sink.Outcome]string{
	sink.Blocked: "⊘",
	sink.Empty:   "○",
	sink.Partial: "◐",
	sink.Whole:   "●",
}

// timeline gives each period a line. Its arrivals and runs stand in columns, by the due time that they came before.
func (p *printer) timeline(r *scenarios.Result) {
	shown, tied := report.WorstPeriods(r)
	slices.Sort(shown)
	p.table(timelineTable(r, shown))

	legend := arrivalMark + " a chunk arrives   ○ empty run   ◐ partial run   ● whole run"
	if report.BlockedRuns(r) > 0 {
		legend += "   ⊘ blocked run"
	}
	p.line(report.Faint, legend)
	p.note(report.SharedRunsNote(r))

	if len(shown) < len(r.Periods) {
		p.linef(report.Faint, "These are the %d worst of %s; --explain PERIOD tells the story of any.",
			len(shown), words.Count(len(r.Periods), "period"))
	}
	if tied > 0 {
		p.line(report.Faint, report.TiedNote(tied))
	}
}

// timelineTable leaves out the later columns of marks if they are empty.
func timelineTable(r *scenarios.Result, periods []int) report.Table {
	labels := report.TextColumn("period")
	endings := report.TextColumn("in the end")
	columns := []report.Column{
		report.TextColumn("by due"),
		report.TextColumn(laterHeading(r, 1)),
		report.TextColumn(laterHeading(r, 2)),
		report.TextColumn("later"),
	}

	runs := report.RunsOf(r, periods)
	usedColumns := 1
	for _, index := range periods {
		period := &r.Periods[index]
		labels.Add(report.Plain.Cell(period.Label))
		endings.Add(report.EndingCell(r, period))

		for i, marks := range marksByColumn(r, index, runs[period.Label], len(columns)) {
			columns[i].Add(report.Plain.Cell(condense(marks)))
			if len(marks) > 0 {
				usedColumns = max(usedColumns, i+1)
			}
		}
	}

	table := append(report.NewTable(labels), columns[:usedColumns]...)
	return append(table, endings)
}

// laterHeading names the column that ends so many periods after the due time: "+2 days", or "+30m".
func laterHeading(r *scenarios.Result, periods int) string {
	every := calendar.Every(r.Setup.Every)
	if every.InMinutes() {
		return "+" + (calendar.Span(periods) * every.Usual()).String()
	}
	return "+" + words.Count(periods, every.Noun())
}

// marksByColumn merges a period's arrivals and runs by time. Column i gets those up to the i-th due time after the
// period's own, and the last column gets the rest.
func marksByColumn(r *scenarios.Result, period int, runs []sink.Run, columns int) [][]string {
	marks := make([][]string, columns)
	column := 0
	add := func(at event.Time, mark string) {
		for column < columns-1 && at > dueAt(r, period+column) {
			column++
		}
		marks[column] = append(marks[column], mark)
	}

	arrivals := r.Periods[period].Arrivals
	for _, run := range runs {
		for len(arrivals) > 0 && arrivals[0] <= run.StartedAt {
			add(arrivals[0], arrivalMark)
			arrivals = arrivals[1:]
		}
		add(run.StartedAt, runMarks[run.Outcome])
	}
	for _, at := range arrivals {
		add(at, arrivalMark)
	}
	return marks
}

// dueAt returns a period's due time. It goes on past the end of the calendar, for the columns of the last periods.
func dueAt(r *scenarios.Result, period int) event.Time {
	last := len(r.Periods) - 1
	if period <= last {
		return r.Periods[period].DueAt
	}

	beyond := stepsBeyond(r, period-last)
	due := r.Periods[last].DueAt.Time().In(report.Zone(r))
	switch every := calendar.Every(r.Setup.Every); every {
	case calendar.Monthly, calendar.Quarterly:
		due = due.AddDate(0, every.Months()*beyond, 0)
	case calendar.Weekly:
		due = due.AddDate(0, 0, 7*beyond)
	case calendar.Daily:
		due = due.AddDate(0, 0, beyond)
	default:
		due = due.Add(time.Duration(beyond) * every.Usual().Duration())
	}
	return calendar.TimeOf(due)
}

// stepsBeyond counts the days, hours or minutes from the calendar's last period to one that comes so many periods
// later. Those that are no periods count too.
func stepsBeyond(r *scenarios.Result, periods int) int {
	start, _, err := calendar.ParseLabel(r.Periods[len(r.Periods)-1].Label, report.Zone(r))
	if err != nil || len(r.Setup.Days)+len(r.Setup.Except) == 0 {
		return periods
	}

	every := calendar.Every(r.Setup.Every)
	steps := 0
	for periods > 0 {
		steps++
		next := start.Time().In(report.Zone(r)).Add(time.Duration(steps) * every.Usual().Duration())
		if every == calendar.Daily {
			// Noon is on the same day, whatever the clocks have done.
			next = next.Add(12 * time.Hour)
		}

		isOnWeekday := len(r.Setup.Days) == 0 || slices.Contains(r.Setup.Days, strings.ToLower(next.Format("Mon")))
		if isOnWeekday && !slices.Contains(r.Setup.Except, next.Format(time.DateOnly)) {
			periods--
		}
	}
	return steps
}

// condense writes a mark that repeats once, with its count. If that is still long, it sorts the marks by kind first.
func condense(marks []string) string {
	const (
		maxGroups = 6
		kindOrder = arrivalMark + "⊘○◐●"
	)

	groups := groupRepeats(marks)
	if len(groups) > maxGroups {
		slices.SortFunc(marks, func(a, b string) int {
			return cmp.Compare(strings.Index(kindOrder, a), strings.Index(kindOrder, b))
		})
		groups = groupRepeats(marks)
	}
	return strings.Join(groups, " ")
}

// groupRepeats turns ▪ ▪ ▪ ● into ▪×3 ●.
func groupRepeats(marks []string) []string {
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
		groups = append(groups, group)
		marks = marks[count:]
	}
	return groups
}
