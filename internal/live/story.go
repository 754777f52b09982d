package live

// This file tells a period's story from the journal's own records.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hatbus/hatbus/internal/pipeline/byperiod"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
)

// index notes that the turn's entry follows a position, for each period of whose story it is a part.
func (t *Turn) index(after uint64) {
	p := t.p
	note := func(period int) {
		told := p.Told[period]
		if period >= p.Oldest && (len(told) == 0 || told[len(told)-1] != after) {
			p.Told[period] = append(told, after)
		}
	}

	for i := range t.Entry.Facts {
		if fact := &t.Entry.Facts[i]; fact.Period != "" && !fact.IsPrior && fact.Kind != Strayed {
			note(p.names.period(fact.Period))
		}
	}
	for _, d := range t.Decisions {
		if d.Verb != decision.Wake && d.Verb != decision.Expire {
			for period := range byperiod.Each(d.Earlier, d.Period) {
				note(period)
			}
		}
	}
	for _, alert := range t.Entry.Alerts {
		if alert.Kind != Stray {
			note(p.names.period(alert.Period))
		}
	}
}

// Line is one line of a story.
type Line struct {
	At   calendar.Time
	Text string
	// Task is the one that it tells of, or empty.
	Task string
	// IsBad is set if it tells of a failure or an alert.
	IsBad bool
}

// Story returns what a record has to tell of a period. It words the decisions by a definition, which may be later.
func (d *Definition) Story(data []byte, period string) ([]Line, error) {
	record, err := Decode(data)
	if err != nil || record.Entry == nil {
		return nil, err
	}
	entry := record.Entry

	var lines []Line
	tell := func(task, text string, isBad bool) {
		if text != "" {
			lines = append(lines, Line{At: entry.At, Text: text, Task: task, IsBad: isBad})
		}
	}

	for i := range entry.Facts {
		if fact := &entry.Facts[i]; fact.Period == period {
			tell(fact.Task, fact.describe(len(d.Plan.Sources) > 1), fact.Kind == Ended && fact.Outcome != Success)
		}
	}
	for i := range entry.Answers {
		answer := &entry.Answers[i]
		if answer.Verb != nil && (answer.Period == period || slices.Contains(answer.Earlier, period)) {
			tell(answer.Task, d.describeDecision(answer, entry.At), *answer.Verb == decision.GiveUp)
		}
	}
	for _, alert := range entry.Alerts {
		if alert.Period == period {
			tell(alert.Task, alert.heading()+d.TextOf(&alert), !alert.IsMended)
		}
	}
	return lines, nil
}

func (d *Definition) describeDecision(answer *Answer, at calendar.Time) string {
	n := *d.names()
	e := n.read(answer, at)
	if n.err == nil {
		return describeLive(&d.Plan, e.Body.(*decision.Decision))
	}

	// It names something that an edit has removed since.
	text := answer.Verb.String()
	if answer.Reason != nil && answer.Reason.Text != "" {
		text += ", since " + answer.Reason.Text
	}
	return fmt.Sprintf("%s, under an earlier file: %s",
		cmp.Or(answer.Task, answer.Trigger), strings.ReplaceAll(text, "_", " "))
}

// names returns its names, to be copied by whoever may meet an error.
func (d *Definition) names() *names {
	d.named.Do(func() { d.nameLists = newNames(d) })
	return d.nameLists
}

// TextOf returns an alert's message without the pipeline's name, with which that starts.
func (d *Definition) TextOf(alert *Alert) string {
	return strings.TrimPrefix(alert.Message, d.Name+": ")
}
