package bus

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hatbus/hatbus/bus/event"
)

const (
	// headerEvent holds the event's ID.
	headerEvent = "Hatbus-Event"
	// headerTurn holds the event's place among those for the producer, the orchestrator and the sink.
	headerTurn = "Hatbus-Turn"
)

// escape turns a user's name into one token of a subject, which is also a valid consumer name.
func escape(name string) string {
	if name == "" {
		return "%"
	}
	var token strings.Builder
	for _, b := range []byte(name) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-' {
			token.WriteByte(b)
		} else {
			fmt.Fprintf(&token, "%%%02X", b)
		}
	}
	return token.String()
}

func subject(run string, kind event.Kind, task string) string {
	subject := "hatbus." + run + "." + kind.Traits().Subject
	if kind.Traits().OfTask {
		subject += "." + task
	}
	return subject
}

// envelope is an event as JSON. Period, Source and Task are there for people; programs read the indexes.
type envelope struct {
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

	data, err := json.Marshal(wrapped)
	if failure, ok := errors.AsType[*json.MarshalerError](err); ok {
		return nil, fmt.Errorf("the bus cannot carry a %s event: %w", traits.Subject, failure.Unwrap())
	}
	return data, err
}

// decode reads what encode wrote. The kind comes first there, so that one pass finds the body's type and fills it.
func decode(data []byte) (event.Event, error) {
	name, _, _ := bytes.Cut(bytes.TrimPrefix(data, []byte(`{"kind":"`)), []byte(`"`))
	for kind := range event.Kinds {
		traits := kind.Traits()
		if traits.Subject != string(name) {
			continue
		}
		var wrapped envelope
		if traits.NewBody != nil {
			wrapped.Body = traits.NewBody()
		}
		err := fastjson.Unmarshal(data, &wrapped)
		return event.Event{ID: wrapped.ID, At: wrapped.At, Period: wrapped.PeriodIndex, Of: wrapped.Index, Kind: kind, Body: wrapped.Body}, err
	}
	return event.Event{}, fmt.Errorf("%.40q is no kind of event", name)
}

// request is a worker's query, and reply what comes back.
type request struct {
	Number uint64      `json:"number"`
	Query  event.Query `json:"query"`
}

type reply struct {
	Number uint64       `json:"number"`
	Answer event.Answer `json:"answer"`
	Error  string       `json:"error,omitempty"`
}

// turnOf returns an event's place among those for a role, from 1. It is 0 if the header gives none.
func turnOf(msg jetstream.Msg, role int) uint64 {
	turns := strings.Split(msg.Headers().Get(headerTurn), ",")
	if role >= len(turns) {
		return 0
	}
	turn, _ := strconv.ParseUint(turns[role], 10, 64)
	return turn
}
