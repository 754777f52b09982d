package report

import (
	"fmt"

	"github.com/hatbus/hatbus/cmd/hatbus/internal/audit"
	"github.com/hatbus/hatbus/cmd/hatbus/internal/tune"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// LossesTitle heads the periods that an audit has found missing or stale.
func LossesTitle(r *audit.Result) string {
	return "Run " + words.Count(len(r.Losses), PeriodNoun(r.Result)) + " again"
}

// LossText says what became of a period, in words that follow its label.
func LossText(r *audit.Result, loss *audit.Loss) string {
	text := "is " + string(loss.State) + ": "
	lastRun := loss.Run + ", which started at " + clock(r, loss.StartedAt)

	switch loss.Cause {
	case audit.NeverRan:
		text += "no run has read it"
	case audit.UnderWay:
		text += "its last run, " + loss.Run + ", has not ended"
	case audit.Blocked:
		text += "its last run, " + loss.Run + ", ended before the task could start"
	case audit.RanEarly:
		text += "its last run was " + lastRun
	case audit.RunFailed:
		text += "its last run failed. That was " + lastRun
	case audit.Overwritten:
		text += "a slower run committed after " + lastRun
	}

	if loss.Remedy != "" {
		text += ". To mend it, " + loss.Remedy
	}
	return text + "."
}

// UnreadText names an object that the target lacks, and says when it came.
func UnreadText(r *audit.Result, object audit.Object) string {
	name := object.Name
	if name == "" {
		name = "a chunk with no name"
	}
	if object.Source != "" {
		name += " of " + object.Source
	}

	if object.IsRewrite {
		return name + ", rewritten at " + clock(r, object.ArrivedAt)
	}
	return name + ", arrived at " + clock(r, object.ArrivedAt)
}

func clock(r *audit.Result, at calendar.Time) string {
	return at.Time().In(Zone(r.Result)).Format(clockLayout)
}

// AdviceTitle heads the trigger that would have avoided the losses.
const AdviceTitle = "What would have avoided this"

// AdviceText says what the advised trigger does, and what it would have done with the audited periods.
func AdviceText(advice *audit.Advice) string {
	trigger := advice.Trigger
	text := fmt.Sprintf("%s That would have read everything, in %s.",
		trigger.Sentence, words.Count(trigger.Tally.Runs, "run"))

	switch {
	case trigger.For != advice.Tool:
		return fmt.Sprintf("None of the triggers that hatbus tries for %s would have. One of its own would: %s",
			tune.ToolName(advice.Tool), text)
	case trigger.For != plan.Hatbus:
		return fmt.Sprintf(`%s "hatbus tune --for %s" weighs it against the others, and prints the code of the best.`,
			text, trigger.For)
	}
	return text
}

// FailuresText says which losses were no matter of timing. It is empty if all were.
func FailuresText(advice *audit.Advice) string {
	switch {
	case advice.Failures > 0:
		return fmt.Sprintf("For %s the data was there, and the run failed. That needs retries or a repair, "+
			"and not another trigger.", words.Count(advice.Failures, "period"))
	case advice.Trigger == nil:
		return "Nothing is lost yet, since each of these periods has a run under way."
	}
	return ""
}
