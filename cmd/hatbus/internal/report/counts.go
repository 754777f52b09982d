package report

import (
	"slices"
	"strconv"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// MissingDelayNote explains the FootnoteMark of a delay.
const MissingDelayNote = FootnoteMark + " A missing period adds no delay, so this figure looks better than it is."

// AlarmTone returns the tone that a count has when it is above zero. It is Plain for one that is no bad news.
func AlarmTone(name string) Tone {
	switch name {
	case "empty", "partial", "duplicate", "redundant", "stale", "rekeyed", "outdated", "skipped_ticks":
		return Wary
	case "missing", "wrong", "extra", "failed", "blocked", "unfinished", "late":
		return Bad
	}
	return Plain
}

// UnlessZero returns the tone for a count above zero, and Plain for zero.
func (t Tone) UnlessZero(count int64) Tone {
	if count == 0 {
		return Plain
	}
	return t
}

// CountCell shows a count in the tone that its name calls for.
func CountCell(name string, count int64) Cell {
	return AlarmTone(name).UnlessZero(count).Cell(strconv.FormatInt(count, 10))
}

// HasMissing reports whether a result has a missing period.
func HasMissing(r *scenarios.Result) bool {
	return r.Tally.Missing > 0
}

// MeanDelay spreads a sum of delays over the periods that became whole, and rounds it for a reader.
func MeanDelay(t *sink.Tally, seconds int64) calendar.Span {
	return RoughSeconds(seconds / max(t.Whole(), 1))
}

// RoughSeconds returns a number of seconds as a span that is rounded for a reader.
func RoughSeconds(seconds int64) calendar.Span {
	return (calendar.Span(seconds) * calendar.Second).Rough()
}

// MeanDelayCell shows a sum of delays as a mean.
func MeanDelayCell(t *sink.Tally, seconds int64) Cell {
	return delayCell(MeanDelay(t, seconds), t.Missing > 0)
}

// delayCell marks a delay that leaves out missing periods.
func delayCell(delay calendar.Span, anyMissing bool) Cell {
	if anyMissing {
		return Bad.Cell(delay.String() + FootnoteMark)
	}
	return Plain.Cell(delay.String())
}

// TallyTable has a row for each result, with the main counts, and with the others where some result has any.
func TallyTable(results []*scenarios.Result) Table {
	var table Table
	for i, count := range results[0].Tally.List() {
		column := FigureColumn(count.Name)
		aboveZero := false
		for _, r := range results {
			value := r.Tally.List()[i].Value
			aboveZero = aboveZero || value > 0

			if count.Name == "late" && !HasDeadline(r) {
				column.Add(NoDeadlineCell)
			} else {
				column.Add(CountCell(count.Name, value))
			}
		}

		if isCountShown(count.Name, aboveZero, results) {
			table = append(table, column)
		}
	}
	return append(table, delayColumns(results)...)
}

func isCountShown(name string, aboveZero bool, results []*scenarios.Result) bool {
	hasRows := slices.ContainsFunc(results, HasRows)
	// These have further columns, for which the lesser ones make room.
	aboutTimes := slices.ContainsFunc(results, IsAboutTimes)

	switch name {
	case "runs", "empty", "partial", "missing":
		return true
	case "duplicate", "redundant":
		return aboveZero || !aboutTimes
	case "stale", "absent":
		return aboveZero || !hasRows && !aboutTimes
	case "delay_periods":
		return hasRows
	case "delay_seconds":
		return !hasRows && !aboutTimes
	case "late":
		return slices.ContainsFunc(results, HasDeadline)
	case "peak_runs":
		return slices.ContainsFunc(results, peakMatters)
	case "periods", "finish_delay_seconds":
		return false
	}
	return aboveZero
}

// peakMatters reports whether the runs have a limit, or have overlapped with work that takes time.
func peakMatters(r *scenarios.Result) bool {
	return r.Setup.Scheduler.MaxRuns > 0 || r.Tally.PeakRuns > 1 && TasksTakeTime(r)
}

// delayColumns gives the mean delay and, where it differs, the mean delay until the last task is done.
func delayColumns(results []*scenarios.Result) []Column {
	untilWhole := DelayColumn("mean delay")
	untilFinished := DelayColumn("to finish")

	differ := false
	for _, r := range results {
		untilWhole.Add(MeanDelayCell(&r.Tally, r.Tally.DelaySeconds))
		untilFinished.Add(MeanDelayCell(&r.Tally, r.Tally.FinishDelaySeconds))
		differ = differ || r.Tally.FinishDelaySeconds != r.Tally.DelaySeconds
	}

	if differ {
		return []Column{untilWhole, untilFinished}
	}
	return []Column{untilWhole}
}

// SourceTable has the counts of each source.
func SourceTable(sources []sink.SourceTally) Table {
	table := NewTable(
		TextColumn("source"),
		FigureColumn("missing"),
		FigureColumn("stale"),
		FigureColumn("absent"),
		FigureColumn("delay_seconds"),
	)
	for _, source := range sources {
		table.AddRow(
			Plain.Cell(source.Name),
			CountCell("missing", source.Missing),
			CountCell("stale", source.Stale),
			CountCell("absent", source.Absent),
			CountCell("delay_seconds", source.DelaySeconds),
		)
	}
	return table
}

// BlockedRuns counts the runs that saw nothing and had a reading task that never started.
func BlockedRuns(r *scenarios.Result) int64 {
	var count int64
	for i := range r.Runs {
		if r.Runs[i].Outcome == sink.Blocked {
			count++
		}
	}
	return count
}
