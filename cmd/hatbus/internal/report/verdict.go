package report

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Verdict says in one sentence the worst that went wrong in a simulation. Where that is not about its deadlines,
// a second sentence is.
func Verdict(r *scenarios.Result) (string, Tone) {
	if IsMigration(r) {
		return migrationVerdict(r)
	}

	if sentence := lossVerdict(r); sentence != "" {
		return sentence + deadlinesAside(r), Bad
	}
	if r.Tally.Late > 0 {
		return lateVerdict(r), Bad
	}

	sentence, tone := wholeVerdict(r)
	return sentence + deadlinesAside(r), tone
}

// lossVerdict tells of data or work that is lacking in the end, or returns "" if there is none.
func lossVerdict(r *scenarios.Result) string {
	t := &r.Tally
	damaged := DamagedRows(r) > 0
	switch {
	case damaged && IsIngestion(r) && ranSmoothly(r):
		return "No task failed, but " + damageText(r.Rows) + "."

	case t.Missing > 0:
		return fmt.Sprintf("%s never reached the sink whole: %s.", ofAllPeriods(t.Missing, t), whyMissing(r))

	case t.Unfinished > 0:
		failed := words.Count(t.Failed, "task")
		blocked := words.Number(t.Blocked) + words.Pick(t.Blocked, " was", " were")
		return fmt.Sprintf("%s ran but never finished: %s failed and %s blocked.",
			ofAllPeriods(t.Unfinished, t), failed, blocked)

	case damaged:
		return "Every period was read whole, but " + damageText(r.Rows) + "."
	}
	return ""
}

func lateVerdict(r *scenarios.Result) string {
	t := &r.Tally
	text := fmt.Sprintf(
		"Nothing is missing, but %s %s late",
		ofAllPeriods(t.Late, t),
		words.Pick(t.Late, "was", "were"),
	)

	missed := Filter(r.Deadlines, func(d sink.Deadline) bool { return d.Late > 0 })
	switch len(missed) {
	case 0:
		return text + "."
	case 1:
		return fmt.Sprintf("%s: %s missed its deadline of %s.", text, missed[0].Task, missed[0].Deadline)
	}
	return fmt.Sprintf("%s: %s missed their deadlines.", text, words.Count(len(missed), "task"))
}

// deadlinesAside is a sentence to follow a verdict that is about something else. It is empty if there are no deadlines.
func deadlinesAside(r *scenarios.Result) string {
	t := &r.Tally
	switch {
	case !HasDeadline(r) || t.Absent == t.Periods:
		return ""
	case t.Late == 0:
		return " Every deadline was met."
	}
	return fmt.Sprintf(" In all, %s %s late.", words.Count(t.Late, "period"), words.Pick(t.Late, "was", "were"))
}

// wholeVerdict is for a result in which nothing is lacking or late.
func wholeVerdict(r *scenarios.Result) (string, Tone) {
	t := &r.Tally
	switch {
	case IsIngestion(r) && t.Failed == 0 && t.Outdated == 0 && t.SkippedTicks == 0:
		return fmt.Sprintf("The target equals the source: %s moved to fill %s.",
			words.Count(r.Rows.Moved, "row"), words.Number(r.Rows.Target)), Good

	case t.Stale > 0:
		const format = "Nothing is missing, but %s %s stale: a chunk was rewritten, and the sink holds its old version."
		return fmt.Sprintf(format, ofAllPeriods(t.Stale, t), words.Pick(t.Stale, "is", "are")), Wary

	case t.Outdated > 0:
		const format = "Nothing is missing, but %s %s outdated: " +
			"an input changed, and a task is still built on the old one."
		return fmt.Sprintf(format, ofAllPeriods(t.Outdated, t), words.Pick(t.Outdated, "is", "are")), Wary

	case t.Absent == t.Periods:
		return "Nothing ever arrived.", Wary
	}

	if waste := wastedWork(r); len(waste) > 0 {
		return "Nothing is missing in the end, but " + words.List(waste, "and") + ".", Wary
	}
	if t.DelaySeconds > 0 {
		const format = "Nothing went wrong: each period ran once, on its whole load, on average %s after it was due."
		return fmt.Sprintf(format, MeanDelay(t, t.DelaySeconds)), Good
	}
	return "Nothing went wrong: each period was whole by its due time.", Good
}

// ofAllPeriods writes a count as in "2 of 12 periods".
func ofAllPeriods(count int64, t *sink.Tally) string {
	return words.Number(count) + " of " + words.Count(t.Periods, "period")
}

// ranSmoothly reports whether a scheduler would have shown nothing wrong.
func ranSmoothly(r *scenarios.Result) bool {
	t := &r.Tally
	return t.Failed == 0 && t.Unfinished == 0 && t.Empty == 0 && BlockedRuns(r) == 0 && t.Runs >= t.Periods
}

// wastedWork has a clause for each kind of run or task that did no good, and for the ticks that made no run.
func wastedWork(r *scenarios.Result) []string {
	t := &r.Tally

	var clauses []string
	addRuns := func(count int64, what string) {
		if count == 0 {
			return
		}

		// Only the first clause says how many runs there were.
		subject := words.Number(count)
		if len(clauses) == 0 {
			subject += " of " + words.Count(t.Runs, "run")
		}
		clauses = append(clauses, subject+" "+what)
	}
	addRuns(t.Empty, "saw nothing")
	addRuns(t.Partial, "saw only part of the load")
	addRuns(t.Redundant, "saw nothing new")
	addRuns(BlockedRuns(r), "never got to read")
	addRuns(runsWithTimedOutSensors(r), "had a sensor that gave up waiting")

	if t.Duplicate > 0 {
		clauses = append(clauses, words.Count(t.Duplicate, "period")+" ran more than once")
	}
	if t.Failed > 0 {
		clauses = append(clauses, words.Count(t.Failed, "task")+" failed on the way")
	}
	if t.SkippedTicks > 0 {
		clauses = append(
			clauses,
			words.Count(t.SkippedTicks, "tick")+words.Pick(t.SkippedTicks, " was", " were")+" skipped",
		)
	}
	return clauses
}

func runsWithTimedOutSensors(r *scenarios.Result) (count int64) {
	for i := range r.Runs {
		if r.Runs[i].SensorTimedOut {
			count++
		}
	}
	return count
}
