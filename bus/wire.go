package bus

// An event travels as a JSON envelope with a few headers. Users' programs read both, so neither may change its form.

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

const (
	// headerEvent holds the event's ID.
	headerEvent = "Hatbus-Event"
	// headerTurn holds the event's place among the events for the producer, for the orchestrator and for the sink.
	// For example, "0,7,3" is not for the producer, and is the orchestrator's seventh event and the sink's third.
	headerTurn = "Hatbus-Turn"
)

// envelope is an event as JSON. Period, Source and Task are names for people. Programs read the indexes.
type envelope struct {
	// Kind must stay the first field, since decode looks for it there.
	Kind        string     `json:"kind"`
	ID          uint64     `json:"id,omitempty"`
	At          event.Time `json:"at"`
	Period      string     `json:"period,omitempty"`
	Source      string     `json:"source,omitempty"`
	Task        string     `json:"task,omitempty"`
	PeriodIndex int        `json:"period_index"`
	Index       int32      `json:"index,omitempty"`
	Body        any        `json:"body,omitempty"`
}

// classicForm writes exactly what encoding/json would.
var classicForm = jsonv1.DefaultOptionsV1()

func encode(e *event.Event, sim *Simulation) ([]byte, error) {
	traits := e.Kind.Traits()
	wrapped := envelope{Kind: traits.Subject, ID: e.ID, At: e.At, PeriodIndex: e.Period, Index: e.Of, Body: e.Body}
	if e.Period >= 0 {
		wrapped.Period = sim.Label(e.Period)
	}
	if traits.OfSource {
		wrapped.Source = sim.Sources[e.Of]
	} else if traits.OfTask {
		wrapped.Task = sim.Tasks[e.Of]
	}

	data, err := fastjson.Marshal(&wrapped, classicForm)
	if marshalErr, ok := errors.AsType[*jsonv1.MarshalerError](err); ok {
		return nil, fmt.Errorf("the bus cannot carry a %s event: %w", traits.Subject, marshalErr.Unwrap())
	}
	return data, err
}

// decode reads what encode wrote. It takes the kind from the start of the text, so that it knows the body's type
// and can fill it in one pass.
func decode(data []byte) (event.Event, error) {
	afterKey := bytes.TrimPrefix(data, []byte(`{"kind":"`))
	name, _, _ := bytes.Cut(afterKey, []byte(`"`))
	kind, ok := kindNamed(name)
	if !ok {
		return event.Event{}, fmt.Errorf("%.40q is no kind of event", name)
	}

	var wrapped envelope
	if kind.Traits().NewBody != nil {
		wrapped.Body = kind.Traits().NewBody()
	}
	if err := fastjson.Unmarshal(data, &wrapped); err != nil {
		return event.Event{}, err
	}

	return event.Event{
		ID:     wrapped.ID,
		At:     wrapped.At,
		Period: wrapped.PeriodIndex,
		Of:     wrapped.Index,
		Kind:   kind,
		Body:   wrapped.Body,
	}, nil
}

func kindNamed(name []byte) (event.Kind, bool) {
	for kind := range event.Kinds {
		if kind.Traits().Subject == string(name) {
			return kind, true
		}
	}
	return 0, false
}

// formatTurns returns the value of headerTurn.
func formatTurns(turns [roleCount]uint64) string {
	text := make([]byte, 0, 64)
	for role, turn := range turns {
		if role > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, turn, 10)
	}
	return string(text)
}

// turnOf returns a message's turn for a role, or 0 if it has none.
func turnOf(msg jetstream.Msg, role int) uint64 {
	rest := msg.Headers().Get(headerTurn)
	for range role {
		_, rest, _ = strings.Cut(rest, ",")
	}

	turn, _, _ := strings.Cut(rest, ",")
	return parseNumber(turn)
}

// parseNumber reads an event's ID, a turn or a batch's number. These count from 1, and any other text gives 0.
func parseNumber(text string) uint64 {
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return number
}
