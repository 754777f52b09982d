package report

import (
	"fmt"

	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

// Verdict says in one sentence the worst that went wrong in a simulation.
func Verdict(r *scenarios.Result) (string, Tone) {
	if IsMigration(r) {
		return migrationVerdict(r)
	}

	t := &r.Tally
	damaged := DamagedRows(r) > 0
	switch {
	case damaged && IsIngestion(r) && ranSmoothly(r):
		return "No task failed, but " + damageText(r.Rows) + ".", Bad

	case t.Missing > 0:
		return fmt.Sprintf("%s never reached the sink whole: %s.", ofAllPeriods(t.Missing, t), whyMissing(r)), Bad

	case t.Unfinished > 0:
		failed := words.Count(t.Failed, "task")
		blocked := words.Number(t.Blocked) + words.Pick(t.Blocked, " was", " were")
		return fmt.Sprintf("%s ran but never finished: %s failed and %s blocked.",
			ofAllPeriods(t.Unfinished, t), failed, blocked), Bad

	case damaged:
		return "Every period was read whole, but " + damageText(r.Rows) + ".", Bad

	case IsIngestion(r) && t.Failed == 0:
		return fmt.Sprintf("The target equals the source: %s moved to fill %s.",
			words.Count(r.Rows.Moved, "row"), words.Number(r.Rows.Target)), Good

	case t.Stale > 0:
		const format = "Nothing is missing, but %s %s stale: a chunk was rewritten, and the sink holds its old version."
		return fmt.Sprintf(format, ofAllPeriods(t.Stale, t), words.Pick(t.Stale, "is", "are")), Wary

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

// wastedWork has a clause for each kind of run or task that did no good.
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

	if t.Duplicate > 0 {
		clauses = append(clauses, words.Count(t.Duplicate, "period")+" ran more than once")
	}
	if t.Failed > 0 {
		clauses = append(clauses, words.Count(t.Failed, "task")+" failed on the way")
	}
	return clauses
}
