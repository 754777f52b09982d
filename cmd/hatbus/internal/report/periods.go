package report

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// IsUnfinished reports whether a period has work that never gets done. To wait for data that never comes is no work.
func IsUnfinished(p *sink.Period) bool {
	return p.Unfinished || (p.WaitsFor != "" && p.State != sink.Absent)
}

// LateBy returns how long after its due time a period was whole or, if it never was, its last chunk landed.
func LateBy(p *sink.Period) calendar.Span {
	at := p.WholeAt
	if p.State == sink.Missing || p.State == sink.Absent {
		at = p.LandedAt
	}

	if at == calendar.Never {
		return 0
	}
	return max(at.Sub(p.DueAt), 0)
}

// EndingCell says how a period ended, as in "whole, 3h late".
func EndingCell(p *sink.Period) Cell {
	switch {
	case p.State == sink.Absent && p.Unfinished:
		return Bad.Cell("absent, and unfinished")
	case p.State == sink.Absent:
		return Faint.Cell("absent")
	case p.State == sink.Missing && p.WaitsFor != "":
		return Bad.Cell("missing: waits for ever")
	case p.State == sink.Missing:
		return Bad.Cell("missing")
	}

	text := string(p.State)
	if late := p.WholeAt.Sub(p.DueAt); late > 0 {
		text += fmt.Sprintf(", %s late", late.Rough())
	}

	switch {
	case IsUnfinished(p):
		return Bad.Cell(text + ", but unfinished")
	case p.State == sink.Stale:
		return Wary.Cell(text)
	}
	return Plain.Cell(text)
}

// RunCounts returns how often each period ran, by its label.
func RunCounts(r *scenarios.Result) map[string]int {
	counts := make(map[string]int, len(r.Periods))
	for i := range r.Runs {
		counts[r.Runs[i].Period]++
	}
	return counts
}

// RunsOf returns the runs of the periods with these indexes, by label.
func RunsOf(r *scenarios.Result, periods []int) map[string][]sink.Run {
	runs := map[string][]sink.Run{}
	for _, period := range periods {
		runs[r.Periods[period].Label] = nil
	}

	for _, run := range r.Runs {
		if earlier, wanted := runs[run.Period]; wanted {
			runs[run.Period] = append(earlier, run)
		}
	}
	return runs
}

// WaitingPeriods returns the periods that wait for ever, and a title for them.
func WaitingPeriods(r *scenarios.Result) (periods []sink.Period, title string) {
	periods = Filter(r.Periods, func(p sink.Period) bool { return p.WaitsFor != "" })
	verb := words.Pick(len(periods), "waits", "wait")
	return periods, fmt.Sprintf("%s %s for ever in %s", words.Count(len(periods), "period"), verb, r.Scenario)
}
