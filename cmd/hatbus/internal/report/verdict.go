package report

import (
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/text/words"
	"github.com/hatbus/hatbus/scenarios"
	"github.com/hatbus/hatbus/sink"
)

const HindsightNote = "hindsight: this history never says that a period is complete, so the trigger was told which chunk is the last. No real trigger could know."

// Verdict says in one sentence the worst that went wrong.
func Verdict(r *scenarios.Result) (string, Tone) {
	if IsMigration(r) {
		return MigrationVerdict(r)
	}
	t := &r.Tally
	switch damage := rowDamage(r); {
	case IsIngestion(r) && damage != "" && t.Failed+t.Unfinished+t.Empty+BlockedRuns(r) == 0 && t.Runs >= t.Periods:
		return "No task failed, but " + damage + ".", Bad
	case t.Missing > 0:
		return fmt.Sprintf("%s of %s never reached the sink whole: %s.", words.Number(t.Missing), words.Count(t.Periods, "period"), whyMissing(r)), Bad
	case t.Unfinished > 0:
		return fmt.Sprintf("%s of %s ran but never finished: %s failed and %s blocked.", words.Number(t.Unfinished), words.Count(t.Periods, "period"),
			words.Count(t.Failed, "task"), words.Number(t.Blocked)+words.Pick(t.Blocked, " was", " were")), Bad
	case damage != "":
		return "Every period was read whole, but " + damage + ".", Bad
	case IsIngestion(r) && t.Failed == 0:
		return fmt.Sprintf("The target equals the source: %s moved to fill %s.", words.Count(r.Rows.Moved, "row"), words.Number(r.Rows.Target)), Good
	case t.Stale > 0:
		return fmt.Sprintf("Nothing is missing, but %s of %s %s stale: a chunk was rewritten, and the sink holds its old version.",
			words.Number(t.Stale), words.Count(t.Periods, "period"), words.Pick(t.Stale, "is", "are")), Wary
	case t.Absent == t.Periods:
		return "Nothing ever arrived.", Wary
	}
	var waste []string
	for _, kind := range []struct {
		count int64
		what  string
	}{
		{count: t.Empty, what: "saw nothing"},
		{count: t.Partial, what: "saw only part of the load"},
		{count: t.Redundant, what: "saw nothing new"},
		{count: BlockedRuns(r), what: "never got to read"},
	} {
		if kind.count > 0 && waste == nil {
			waste = append(waste, fmt.Sprintf("%s of %s %s", words.Number(kind.count), words.Count(t.Runs, "run"), kind.what))
		} else if kind.count > 0 {
			waste = append(waste, words.Number(kind.count)+" "+kind.what)
		}
	}
	if t.Duplicate > 0 {
		waste = append(waste, words.Count(t.Duplicate, "period")+" ran more than once")
	}
	if t.Failed > 0 {
		waste = append(waste, words.Count(t.Failed, "task")+" failed on the way")
	}
	if waste != nil {
		return "Nothing is missing in the end, but " + words.List(waste, "and") + ".", Wary
	}
	if t.DelaySeconds > 0 {
		return fmt.Sprintf("Nothing went wrong: each period ran once, on its whole load, on average %s after it was due.", MeanDelay(t, t.DelaySeconds)), Good
	}
	return "Nothing went wrong: each period was whole by its due time.", Good
}

// BlockedRuns counts the runs that saw nothing and had a reading task that never started.
func BlockedRuns(r *scenarios.Result) (count int64) {
	for i := range r.Runs {
		if r.Runs[i].Outcome == sink.Blocked {
			count++
		}
	}
	return count
}

// whyMissing sorts the missing periods by how their last run went.
func whyMissing(r *scenarios.Result) string {
	const (
		waits = iota
		neverRan
		tooEarly
		halfWay
		blocked
		failed
		lost
	)

	last := map[string]sink.Run{}
	for _, run := range r.Runs {
		last[run.Period] = run
	}

	var counts [lost + 1]int
	for _, p := range r.Periods {
		run, ran := last[p.Label]
		switch {
		case p.State != sink.Missing:
		case !ran && p.WaitsFor != "":
			counts[waits]++
		case !ran:
			counts[neverRan]++
		case run.Blocked:
			counts[blocked]++
		case run.Failed:
			counts[failed]++
		case run.Outcome == sink.Empty:
			counts[tooEarly]++
		case run.Outcome == sink.Partial:
			counts[halfWay]++
		default:
			counts[lost]++
		}
	}

	var parts []string
	for cause, what := range [...]string{
		waits:    words.Pick(counts[waits], "waits", "wait") + " for ever with no error",
		neverRan: "never ran",
		tooEarly: "last ran before any data was there",
		halfWay:  "last ran on part of the data",
		blocked:  words.Pick(counts[blocked], "was", "were") + " blocked before reading",
		failed:   "had a task fail",
		lost:     "lost data between the read and the target",
	} {
		if int64(counts[cause]) == r.Tally.Missing {
			return words.Pick(counts[cause], "it ", "they ") + what
		}
		if counts[cause] > 0 {
			parts = append(parts, words.Number(counts[cause])+" "+what)
		}
	}
	return words.List(parts, "and")
}

// IsIngestion reports whether a scenario is about what is taken and how it is written.
func IsIngestion(r *scenarios.Result) bool {
	return r.Rows != nil && (r.Setup.Method != "period" || r.Setup.Write != "merge")
}

// rowDamage says how the target differs from the source, if it does.
func rowDamage(r *scenarios.Result) string {
	if r.Rows == nil {
		return ""
	}
	var parts []string
	if r.Rows.Missing > 0 {
		parts = append(parts, "lacks "+words.Count(r.Rows.Missing, "row"))
	}
	if r.Rows.Wrong > 0 {
		parts = append(parts, "holds "+words.Count(r.Rows.Wrong, "wrong row"))
	}
	if r.Rows.Extra > 0 {
		parts = append(parts, "holds "+words.Count(r.Rows.Extra, "extra row"))
	}
	if parts == nil {
		return ""
	}
	return "the target " + words.List(parts, "and")
}

// CheckVerdict names the first check that fails, or says that none noticed the damage.
func CheckVerdict(r *scenarios.Result) (string, Tone) {
	if i := slices.IndexFunc(r.Checks, func(c sink.Check) bool { return !c.Passed }); i >= 0 {
		c := r.Checks[i]
		return fmt.Sprintf("The first check to fail is %s (%g, above %g), at stage %d, after %s had been written.",
			c.Name, c.Value, c.Limit, c.Stage, words.Count(c.Written, "consumption row")), Bad
	}
	if rowDamage(r) != "" {
		lost := "Rows were lost"
		if r.Rows.Missing == 0 {
			lost = "The target is wrong"
		}
		return lost + ", and no check noticed: all six pass.", Bad
	}
	return "All six checks pass.", Good
}

// MeanDelay spreads a sum of delays over the periods that became whole.
func MeanDelay(t *sink.Tally, seconds int64) calendar.Span {
	return (calendar.Span(seconds/max(t.Whole(), 1)) * calendar.Second).Rough()
}
