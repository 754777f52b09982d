package live

// This file puts a turn into words, for whoever watches serve.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/text/words"
)

// toldVerbs are the decisions that are worth a line. The journal has them all.
var toldVerbs = []decision.Verb{
	decision.Skip, decision.SkipTick, decision.Drop, decision.StartRun, decision.StartQueuedRun, decision.EndRun,
	decision.StartJob, decision.Retry, decision.Cancel,
}

// mostArrivalLines is how many of a turn's arrivals are named.
const mostArrivalLines = 10

// Lines says what has happened in the turn.
func (t *Turn) Lines() (lines []string) {
	p := t.p
	say := func(period, text string) {
		if period != "" {
			period = " " + period
		}
		lines = append(lines, p.definition.Name+period+": "+text)
	}

	if text := t.describePrior(); text != "" {
		say("", text)
	}

	arrivals := 0
	for i := range t.Entry.Facts {
		fact := &t.Entry.Facts[i]
		if fact.Kind == Arrived && !fact.IsPrior {
			arrivals++
		}
		if text := p.describeFact(fact); text != "" && (fact.Kind != Arrived || arrivals <= mostArrivalLines) {
			say(fact.Period, text)
		}
	}
	if arrivals > mostArrivalLines {
		say("", words.Count(arrivals-mostArrivalLines, "more object")+" arrived")
	}

	for _, d := range t.Decisions {
		// A lost attempt has had its line, and no one knows how far it had got.
		isOfLoss := d.Verb == decision.Retry && d.Reason != nil && d.Reason.Code == decision.Crashed
		if !slices.Contains(toldVerbs, d.Verb) || isOfLoss {
			continue
		}

		text := decision.Describe(p.plan, d)
		if d.Verb == decision.StartJob && p.definition.IsDry {
			text += ", in a dry run"
		}
		say(p.names.label(d.Period), text)
	}

	for _, alert := range t.Entry.Alerts {
		heading := "alert: "
		if alert.IsMended {
			heading = "mended: "
		}
		lines = append(lines, heading+alert.Message)
	}
	return lines
}

// describePrior says what a first start, or a source that an edit has added, takes as done.
func (t *Turn) describePrior() string {
	objects := 0
	periods := map[string]bool{}
	for i := range t.Entry.Facts {
		if fact := &t.Entry.Facts[i]; fact.IsPrior {
			objects++
			periods[fact.Period] = true
		}
	}

	text := fmt.Sprintf("took %s as done, with the %s that %s there", words.Count(len(periods), "period"),
		words.Count(objects, "object"), words.Pick(objects, "was", "were"))
	if objects > 0 {
		text += `; "hatbus rerun" backfills`
	}

	switch {
	case len(t.Events) > 0 && t.Events[0].Kind == event.Start:
		return "first start: " + text
	case objects > 0:
		return "a new source " + text
	}
	return ""
}

// describeFact returns "" for one that is not worth a line.
func (p *Pipeline) describeFact(fact *Fact) string {
	switch fact.Kind {
	case Arrived:
		if fact.IsPrior {
			return ""
		}
		return cmp.Or(fact.Name, "a chunk") + " arrives" + decision.FromSource(p.plan, p.names.sources.indexes[fact.Source])
	case Ended:
		return fact.Task + " " + fact.Ending.Describe()
	case Paused, Resumed:
		return "an operator has " + string(fact.Kind) + " it"
	case Stopped:
		if p.IsStopped {
			return ""
		}
		return fmt.Sprintf("no time was kept for %s, which counts as a stop", p.At.Sub(fact.Since).Rough())
	}
	return ""
}

// Describe says how an attempt has ended, in words that follow its task's name.
func (e Ending) Describe() string {
	text := map[Outcome]string{
		"":        "has not ended",
		Success:   "has succeeded",
		Failure:   "has failed",
		TimedOut:  "has timed out",
		Lost:      "was lost",
		CalledOff: "was cancelled",
	}[e.Outcome]

	if e.Cause == "" {
		return text
	}
	return text + ": " + e.Cause
}
