package html

// This file chooses the rows of a Gantt chart, so that it has about as many for thousands of tasks as for twenty.

import (
	"cmp"
	"slices"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/report"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/sink"
)

const (
	// maxPlainRows is how many tasks a chart can have and still give each a row.
	maxPlainRows = 20
	// maxWholePath is how long a critical path can be and still have a row for each task. A longer one has that for
	// its ends and its slowestOnPath tasks, and one row for each stretch between those.
	maxWholePath  = 14
	slowestOnPath = 6
	// A large chart also has rows for so many deadlines, and for so many tasks that failed.
	maxDeadlineRows = 5
	maxFailedRows   = 3
)

// ganttRow is one task, or a stretch of the critical path.
type ganttRow []sink.Bar

func (r ganttRow) last() *sink.Bar { return &r[len(r)-1] }

func hasJob(b sink.Bar) bool      { return b.ReadyAt != calendar.Never }
func hasDeadline(b sink.Bar) bool { return b.DeadlineAt != calendar.Never }
func isCritical(b sink.Bar) bool  { return b.Critical }

// ganttRows returns the rows in the order in which their tasks start, and the jobs that are in none of them.
func ganttRows(g *sink.Gantt) (rows []ganttRow, others []sink.Bar) {
	hasOwnRow := singledOut(g.Bars)

	var stretch ganttRow
	endStretch := func() {
		if len(stretch) > 0 {
			rows = append(rows, stretch)
			stretch = nil
		}
	}

	for _, bar := range g.Bars {
		switch {
		case hasOwnRow[bar.Task]:
			if bar.Critical {
				endStretch()
			}
			rows = append(rows, ganttRow{bar})
		case bar.Critical:
			stretch = append(stretch, bar)
		default:
			others = append(others, bar)
		}
	}
	endStretch()

	slices.SortStableFunc(rows, func(a, b ganttRow) int { return cmp.Compare(a[0].StartedAt, b[0].StartedAt) })
	return rows, others
}

// singledOut names the tasks that get a row to themselves.
func singledOut(bars []sink.Bar) map[string]bool {
	chosen := bars
	if len(bars) > maxPlainRows {
		failed := report.Filter(bars, func(b sink.Bar) bool { return b.Failed })
		chosen = slices.Concat(
			landmarksOfPath(report.Filter(bars, isCritical)),
			report.First(byLeastSlack(bars), maxDeadlineRows),
			report.First(failed, maxFailedRows),
		)
	}

	names := map[string]bool{}
	for _, bar := range chosen {
		names[bar.Task] = true
	}
	return names
}

func landmarksOfPath(path []sink.Bar) []sink.Bar {
	if len(path) <= maxWholePath {
		return path
	}

	slowest := slices.Clone(path)
	slices.SortStableFunc(slowest, func(a, b sink.Bar) int {
		return cmp.Compare(b.FinishedAt.Sub(b.ReadyAt), a.FinishedAt.Sub(a.ReadyAt))
	})
	return append(slowest[:slowestOnPath], path[0], path[len(path)-1])
}

// byLeastSlack returns the tasks that have a deadline. Those that never finished on the whole load come first.
func byLeastSlack(bars []sink.Bar) []sink.Bar {
	slackOf := func(b *sink.Bar) calendar.Span {
		if !b.OnWholeLoad {
			return -calendar.MaxSpan
		}
		return b.DeadlineAt.Sub(b.FinishedAt)
	}

	sorted := report.Filter(bars, hasDeadline)
	slices.SortStableFunc(sorted, func(a, b sink.Bar) int { return cmp.Compare(slackOf(&a), slackOf(&b)) })
	return sorted
}

// stint is a time in which a job runs, or waits for a slot.
type stint struct {
	from, to calendar.Time
}

// peaksOf divides an axis into columns, and returns for each the most stints that there were at once.
func peaksOf(stints []stint, axis clockAxis, columns int) []int {
	type step struct {
		at     calendar.Time
		change int
	}

	var steps []step
	for _, s := range stints {
		if s.to > s.from {
			steps = append(steps, step{at: s.from, change: 1}, step{at: s.to, change: -1})
		}
	}
	// A job that ends gives up its place before one that starts at that instant takes it.
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), a.change-b.change) })

	columnOf := func(at calendar.Time) int { return min(int(axis.x(at)*float64(columns)), columns-1) }
	peaks := make([]int, columns)
	level := 0
	for i := 0; i+1 < len(steps); i++ {
		level += steps[i].change
		if steps[i].at == steps[i+1].at {
			continue
		}

		for column := columnOf(steps[i].at); column <= columnOf(steps[i+1].at); column++ {
			peaks[column] = max(peaks[column], level)
		}
	}
	return peaks
}
