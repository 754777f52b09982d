package report

import (
	"fmt"
	"slices"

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

// EndingCell says how one of a result's periods ended, as in "whole, 3h late". Where there are deadlines, only a period
// that misses one is called late, as in "whole after 3h, late by 20m".
func EndingCell(r *scenarios.Result, p *sink.Period) Cell {
	switch {
	case p.State == sink.Absent && p.Unfinished:
		return Bad.Cell("absent, and unfinished")
	case p.State == sink.Absent && p.Outdated:
		return Wary.Cell("absent, and outdated")
	case p.State == sink.Absent:
		return Faint.Cell("absent")
	case p.State == sink.Missing && p.WaitsFor != "":
		return Bad.Cell("missing: waits for ever")
	case p.State == sink.Missing && p.TickSkipped:
		return Bad.Cell("missing: tick skipped")
	case p.State == sink.Missing:
		return Bad.Cell("missing")
	}

	text := string(p.State) + delayText(r, p)
	tone := Plain
	if p.State == sink.Stale {
		tone = Wary
	}
	if p.Outdated {
		text += ", outdated"
		tone = Wary
	}

	switch {
	case IsUnfinished(p):
		return Bad.Cell(text + ", but unfinished")
	case p.Late && p.Overrun > 0:
		return Bad.Cell(text + ", late by " + SpanText(p.Overrun))
	case p.Late:
		return Bad.Cell(text + ", late")
	}
	return tone.Cell(text)
}

func delayText(r *scenarios.Result, p *sink.Period) string {
	delay := p.WholeAt.Sub(p.DueAt)
	switch {
	case delay <= 0:
		return ""
	case HasDeadline(r):
		return " after " + SpanText(delay)
	}
	return fmt.Sprintf(", %s late", delay.Rough())
}

// RunCounts returns how often each period ran, by its label.
func RunCounts(r *scenarios.Result) map[string]int {
	counts := make(map[string]int, len(r.Periods))
	for i := range r.Runs {
		for _, period := range r.Runs[i].Covers() {
			counts[period]++
		}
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
		for _, period := range run.Covers() {
			if earlier, wanted := runs[period]; wanted {
				runs[period] = append(earlier, run)
			}
		}
	}
	return runs
}

// SharedRunsNote says how a timeline shows the runs of several periods. It is empty if there are none.
func SharedRunsNote(r *scenarios.Result) string {
	if !slices.ContainsFunc(r.Runs, func(run sink.Run) bool { return run.Periods != nil }) {
		return ""
	}
	return "A run of several periods is marked on each, by how much it saw of them all."
}

// WaitingPeriods returns the periods that wait for ever, and a title for them.
func WaitingPeriods(r *scenarios.Result) (periods []sink.Period, title string) {
	periods = Filter(r.Periods, func(p sink.Period) bool { return p.WaitsFor != "" })
	verb := words.Pick(len(periods), "waits", "wait")
	return periods, fmt.Sprintf("%s %s for ever in %s", words.Count(len(periods), "period"), verb, r.Scenario)
}
