package report

import (
	"maps"
	"slices"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// missingCause is why a period is missing. A verdict lists the causes in this order.
type missingCause int

const (
	waitsForEver missingCause = iota
	neverGotTurn
	tickSkipped
	behindCursor
	neverRan
	ranTooEarly
	ranOnPart
	sensorTimedOut
	readBlocked
	readFailed
	readFailedOrLostData
	lostData
)

// text says what happened to a number of periods, in words that follow the number.
func (c missingCause) text(periods int64) string {
	switch c {
	case waitsForEver:
		return words.Pick(periods, "waits", "wait") + " for ever with no error"
	case neverGotTurn:
		return "never got " + words.Pick(periods, "its", "their") + " turn under max_runs"
	case tickSkipped:
		return "had " + words.Pick(periods, "its tick", "their ticks") + " skipped"
	case behindCursor:
		return "had data that the sweep's cursor had already passed"
	case sensorTimedOut:
		return words.Pick(periods, "was", "were") + " not read after a sensor timed out"
	case neverRan:
		return "never ran"
	case ranTooEarly:
		return "last ran before any data was there"
	case ranOnPart:
		return "last ran on part of the data"
	case readBlocked:
		return words.Pick(periods, "was", "were") + " blocked before reading"
	case readFailed:
		return "had a reading task fail"
	case readFailedOrLostData:
		return "had a reading task fail or lose data"
	default:
		return "lost data between the read and the target"
	}
}

// whyMissing gives the causes of a result's missing periods, each with its number of periods.
func whyMissing(r *scenarios.Result) string {
	lastRuns := map[string]*sink.Run{}
	for i := range r.Runs {
		for _, period := range r.Runs[i].Covers() {
			lastRuns[period] = &r.Runs[i]
		}
	}

	counts := map[missingCause]int64{}
	for i := range r.Periods {
		period := &r.Periods[i]
		if period.State == sink.Missing {
			counts[causeOf(r, period, lastRuns[period.Label])]++
		}
	}

	var parts []string
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		count := counts[cause]
		if count == r.Tally.Missing {
			return words.Pick(count, "it ", "they ") + cause.text(count)
		}
		parts = append(parts, words.Number(count)+" "+cause.text(count))
	}
	return words.List(parts, "and")
}

// causeOf judges a missing period by its last run, which is nil if it never ran.
//
// Only a reading task brings a load to the sink, but Run.Failed is set whichever task failed. So a failure is blamed
// last: a run that saw too little leaves its period missing whether or not a task fails.
func causeOf(r *scenarios.Result, period *sink.Period, last *sink.Run) missingCause {
	sawTooLittle := last == nil || !last.Blocked && last.Outcome != sink.Whole

	switch {
	case sawTooLittle && period.Queued:
		return neverGotTurn
	case last == nil && period.TickSkipped:
		return tickSkipped
	case sawTooLittle && r.About.HasCursor && (last == nil || period.LandedAt > last.StartedAt):
		return behindCursor
	case last == nil && period.WaitsFor != "":
		return waitsForEver
	case last == nil:
		return neverRan
	case last.Blocked && last.SensorTimedOut:
		return sensorTimedOut
	case last.Blocked:
		return readBlocked
	case last.Outcome == sink.Empty || sharedTooEarly(period, last):
		return ranTooEarly
	case last.Outcome == sink.Partial:
		return ranOnPart
	case !last.Failed:
		return lostData
	case mergesWholePeriods(r) || everyTaskReads(r):
		// Either a read that succeeds loses nothing, or no other kind of task can have failed.
		return readFailed
	}
	return readFailedOrLostData
}

// sharedTooEarly reports whether a run of several periods, which may have seen data of the others, ended before this
// one had any.
func sharedTooEarly(period *sink.Period, run *sink.Run) bool {
	return run.Periods != nil && len(period.Arrivals) > 0 && period.Arrivals[0] > run.FinishedAt
}

func everyTaskReads(r *scenarios.Result) bool {
	return !slices.ContainsFunc(r.Setup.Tasks, func(task scenarios.Task) bool { return len(task.Reads) == 0 })
}
