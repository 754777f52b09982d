package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
	"github.com/hatbus/hatbus/internal/pipeline/calendar"
	"github.com/hatbus/hatbus/internal/pipeline/decision"
	"github.com/hatbus/hatbus/internal/pipeline/plan"
)

func parseEvent(p *plan.Plan, text string) (event.Event, error) {
	head, body, hasBody := strings.Cut(text, " {")
	fields := strings.Fields(head)
	if len(fields) < 2 {
		return event.Event{}, errors.New("an event needs a time and a subject")
	}

	since, err := calendar.ParseSpan(fields[0])
	if err != nil {
		return event.Event{}, err
	}
	kind, err := findKind(fields[1])
	if err != nil {
		return event.Event{}, err
	}
	e := event.Event{Kind: kind, At: p.Calendar.Start(0).Add(since), Period: -1}

	for _, field := range fields[2:] {
		if of := slices.Index(namesOf(p, kind), field); of >= 0 {
			e.Of = int32(of)
			continue
		}

		e.Period, err = strconv.Atoi(strings.TrimPrefix(field, "p"))
		if err != nil {
			return event.Event{}, fmt.Errorf("%q is no period, source or task", field)
		}
	}

	if hasBody {
		e.Body = kind.Traits().NewBody()
		err = json.Unmarshal([]byte("{"+body), e.Body)
	}
	return e, err
}

func findKind(subject string) (event.Kind, error) {
	for kind := range event.Kinds {
		if kind.Traits().Subject == subject {
			return kind, nil
		}
	}
	return 0, fmt.Errorf("%q is no subject", subject)
}

// namesOf returns the names that an event's field Of can stand for.
func namesOf(p *plan.Plan, kind event.Kind) (names []string) {
	if kind.Traits().OfSource {
		for _, source := range p.Sources {
			names = append(names, source.Name)
		}
	}
	if kind.Traits().OfTask {
		for _, task := range p.Tasks {
			names = append(names, task.Name)
		}
	}
	return names
}

func formatEvent(p *plan.Plan, e *event.Event) (string, error) {
	fields := []string{e.At.Sub(p.Calendar.Start(0)).String(), e.Kind.Traits().Subject}
	if e.Period >= 0 {
		fields = append(fields, "p"+strconv.Itoa(e.Period))
	}
	if names := namesOf(p, e.Kind); names != nil {
		fields = append(fields, names[e.Of])
	}

	body, err := formatBody(p, e.Body)
	return strings.TrimSpace(strings.Join(fields, " ") + " " + body), err
}

// formatBody writes a decision as its verb and its words, and any other body as JSON.
func formatBody(p *plan.Plan, body any) (string, error) {
	switch body := body.(type) {
	case nil:
		return "", nil
	case *decision.Decision:
		verb, err := body.Verb.MarshalText()
		return fmt.Sprintf("[%s] %s", verb, decision.Describe(p, body)), err
	}

	text, err := json.Marshal(body)
	return string(text), err
}
