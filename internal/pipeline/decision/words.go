package decision

import (
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
	"github.com/hatbus/hatbus/internal/text/words"
)

// Describe puts a decision into words. It returns "" for one that is mere bookkeeping.
func Describe(p *plan.Plan, d *Decision) string {
	switch d.Verb {
	case Fire:
		if d.Trigger == ByHand {
			return "an operator asks for a run"
		}
		return "trigger fires: " + DescribeReason(p, d.Reason)
	case Hold:
		return "trigger holds: " + DescribeReason(p, d.Reason)
	case Skip:
		return describeSkip(p, d.Reason)
	case StartRun, StartQueuedRun:
		return fmt.Sprintf("run %d starts", d.Run) + describeCovered(p, d)
	case SkipTick:
		return "trigger skips a tick: " + DescribeReason(p, d.Reason)
	case AwaitRoom:
		return fmt.Sprintf("the run waits for its turn, under max_runs: %d", p.RunsAtOnce)
	case Drop:
		return "the period is running, so it is dropped"
	case Queue:
		return "the period is running, so it joins the queue"
	case Merge:
		return "the period is running, so it merges into one more run, after this one"
	case Join:
		if d.Reason != nil {
			return "a run of the period is waiting for its turn, so it merges into that"
		}
		return "the period is running, so it merges into the run that starts at this instant"
	case Cancel:
		return "an operator cancels the period"
	case EndRun:
		return fmt.Sprintf("run %d ends", d.Run)
	}
	return describeTask(p, d)
}

// describeCovered names the periods of a run that has several.
func describeCovered(p *plan.Plan, d *Decision) string {
	if len(d.Earlier) == 0 {
		return ""
	}
	return fmt.Sprintf(", for %s from %s to %s",
		words.Count(len(d.Earlier)+1, "period"), p.Calendar.Label(d.Earlier[0]), p.Calendar.Label(d.Period))
}

func describeSkip(p *plan.Plan, reason *Reason) string {
	// Only a built-in trigger gives a code, and it skips a period only when that has timed out.
	if reason.Code == "" {
		return "trigger skips the period: " + DescribeReason(p, reason)
	}
	return fmt.Sprintf("trigger times out %s after the due time, and skips the period: %s",
		calendar.SpanOf(reason.Span), DescribeReason(p, reason))
}

func describeTask(p *plan.Plan, d *Decision) string {
	task := p.Tasks[d.Task].Name

	switch {
	case d.Verb == Wait && p.Tasks[d.Input.Task].StartAt != nil:
		return fmt.Sprintf("%s will also wait for %s", task, p.Tasks[d.Input.Task].Name)
	case d.Verb == Wait:
		return fmt.Sprintf("%s waits for %s, which has never finished", task, DescribeNode(p, d.Input))
	case d.Verb == Ready && d.Reason != nil:
		return task + " is ready, and waits for a slot"
	case d.Verb == StartJob:
		return fmt.Sprintf("%s starts (%s)", task, describeAttempt(p, d))
	case d.Verb == Sense && d.Reason != nil:
		return task + " waits: " + DescribeReason(p, d.Reason)
	case d.Verb == Poke:
		return task + " will find the period ready at its next look, at " + p.Calendar.Clock(d.Until)
	case d.Verb == EndSense && d.Reason != nil:
		return task + " gives up waiting: " + DescribeReason(p, d.Reason)
	case d.Verb == Retry:
		return fmt.Sprintf("%s %s, and will be tried again at %s", task, describeFailure(d), p.Calendar.Clock(d.Until))
	case d.Verb == QueueTask:
		return "an operator asks for " + task + " again"
	case d.Verb == Abandon, d.Verb == CallOff && d.Reason != nil:
		return task + " is cancelled"
	case d.Verb == GiveUp && d.Reason != nil && d.Reason.Code == LostTooOften:
		return task + " fails, since it has lost its worker too often in a row"
	case d.Verb == GiveUp && d.Reason != nil && p.Tasks[d.Task].WaitsFor != nil:
		return task + " fails, since a sensor that has timed out is not retried"
	case d.Verb == GiveUp:
		return fmt.Sprintf("%s %s, and has no retry left", task, describeFailure(d))
	case d.Verb == Repair:
		return fmt.Sprintf("%s %s, and has no retry left; someone will clear it at %s",
			task, describeFailure(d), p.Calendar.Clock(d.Until))
	case d.Verb == CallOff:
		return fmt.Sprintf("%s is called off in run %d: it waited for %s", task, d.Run, p.Tasks[d.Input.Task].Name)
	case d.Verb == SkipTask && d.Job > 0:
		return task + " is skipped"
	case d.Verb == SkipTask && d.Reason == nil:
		return fmt.Sprintf("%s is skipped in run %d, as %s was", task, d.Run, p.Tasks[d.Input.Task].Name)
	}
	return ""
}

func describeFailure(d *Decision) string {
	switch {
	case d.Reason == nil:
		return "fails"
	case d.Reason.Code == Crashed:
		return "crashes half way through its write"
	}
	return "times out"
}

func describeAttempt(p *plan.Plan, d *Decision) string {
	task := &p.Tasks[d.Task]

	text := fmt.Sprintf("run %d", d.Run)
	if task.StartAt != nil {
		text = "by the clock"
	} else if d.Run == 0 {
		text = "again, because an input changed"
	}

	if d.Try > 1 {
		text += fmt.Sprintf(", try %d", d.Try)
	}
	if d.Repaired {
		text += ", after its repair"
	}
	if d.Reason != nil {
		text += fmt.Sprintf(", after %s waiting for the pool %s", calendar.SpanOf(d.Reason.Span).Rough(), task.Pool)
	}
	return text
}

// DescribeNode names a task with its period.
func DescribeNode(p *plan.Plan, node Node) string {
	return p.Tasks[node.Task].Name + " of " + p.Calendar.Label(node.Period)
}

// DescribeReason puts a trigger's reason into words.
func DescribeReason(p *plan.Plan, r *Reason) string {
	span := calendar.SpanOf(r.Span)
	until := calendar.TimeOf(r.Until)

	switch r.Code {
	case ByClock:
		return "a schedule goes by the clock alone"
	case Quiet:
		return fmt.Sprintf("it wants %s of quiet, until %s", span, p.Calendar.Clock(until))
	case NextLook:
		return "it waits for its next look, at " + p.Calendar.Clock(until)
	case Incomplete:
		return describeLacks(p, r)
	case Watermark:
		return describeWatermark(p, r)
	case TimedOut:
		return "it has timed out, and refire is off"
	case FiredOnce:
		return "it has fired once, and refire is off"
	case NothingNew:
		return "it has fired, and this is nothing that the run lacks"
	case OutsideWindow:
		return fmt.Sprintf("the period is older than the sweep's window of %s", span)
	case NotStarted:
		return fmt.Sprintf("its run never got its turn under max_runs: %d", p.RunsAtOnce)
	case Missed:
		return fmt.Sprintf("that of %s was missed, and catchup is %s", p.Calendar.Clock(until), p.Catchup)
	case NoNews:
		return "no news has come" + strings.Join(fromEach(p, r), " or") + " since the last run"
	case NoRoom:
		return fmt.Sprintf("no other run may start under max_runs: %d", p.RunsAtOnce)
	case LeftBehind:
		return "its news came while the runs were at their limit, and Airflow leaves that until the next news"
	case BehindCursor:
		return "the sweep's cursor has already reached " + r.Text
	}
	return strings.ToValidUTF8(r.Text, "?")
}

func describeLacks(p *plan.Plan, r *Reason) string {
	var parts []string
	for _, lack := range r.Lacks {
		parts = append(parts, describeLack(lack)+FromSource(p, lack.Source))
	}
	if r.MoreSources > 0 {
		parts = append(parts, "too little from "+words.Count(r.MoreSources, "other source"))
	}

	if len(parts) == 0 {
		return "no look has found it ready"
	}
	return words.List(parts, "and")
}

func describeLack(lack Lack) string {
	switch {
	case lack.Unit == Marker:
		return "no _SUCCESS marker"
	case lack.Want == 0:
		return "no " + lack.Unit
	}
	return words.Number(lack.Have) + " of " + words.Count(lack.Want, lack.Unit)
}

// fromEach names the sources that lack something.
func fromEach(p *plan.Plan, r *Reason) []string {
	var parts []string
	for _, lack := range r.Lacks {
		parts = append(parts, FromSource(p, lack.Source))
	}
	if r.MoreSources > 0 {
		parts = append(parts, " from "+words.Count(r.MoreSources, "other source"))
	}
	return parts
}

func describeWatermark(p *plan.Plan, r *Reason) string {
	parts := fromEach(p, r)
	if len(parts) == 0 {
		return "no look has found it ready"
	}
	return "nothing of a later period" + strings.Join(parts, " or") + " has moved the watermark"
}

// FromSource returns " from" and a source's name, or nothing where the scenario has only one source.
func FromSource(p *plan.Plan, source int) string {
	if len(p.Sources) == 1 || source < 0 || source >= len(p.Sources) {
		return ""
	}
	return " from " + p.Sources[source].Name
}
