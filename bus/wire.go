package bus

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hatbus/hatbus/bus/event"
)

const (
	// headerEvent holds the event's ID.
	headerEvent = "Hatbus-Event"
	// headerTurn holds the event's place among those for the producer, the orchestrator and the sink.
	headerTurn = "Hatbus-Turn"
	// headerOldest holds the ID of the oldest event that the clock still waits on.
	headerOldest = "Hatbus-Oldest"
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
type envelope[Body any] struct {
	ID          uint64     `json:"id,omitempty"`
	At          event.Time `json:"at"`
	Kind        string     `json:"kind"`
	Period      string     `json:"period,omitempty"`
	Source      string     `json:"source,omitempty"`
	Task        string     `json:"task,omitempty"`
	PeriodIndex int        `json:"period_index"`
	Index       int32      `json:"index,omitempty"`
	Body        Body       `json:"body,omitempty"`
}

func wrap(e *event.Event) envelope[any] {
	return envelope[any]{ID: e.ID, At: e.At, Kind: e.Kind.Traits().Subject, PeriodIndex: e.Period, Index: e.Of, Body: e.Body}
}

// encode writes an event for the stream, with its names.
func encode(e *event.Event, sim *Simulation) ([]byte, error) {
	wrapped := wrap(e)
	if e.Period >= 0 {
		wrapped.Period = sim.Label(e.Period)
	}
	if traits := e.Kind.Traits(); traits.OfSource {
		wrapped.Source = sim.Sources[e.Of]
	} else if traits.OfTask {
		wrapped.Task = sim.Tasks[e.Of]
	}
	return json.Marshal(wrapped)
}

func unwrap(wrapped *envelope[json.RawMessage]) (event.Event, error) {
	for kind := range event.Kinds {
		traits := kind.Traits()
		if traits.Subject != wrapped.Kind {
			continue
		}
		e := event.Event{ID: wrapped.ID, At: wrapped.At, Period: wrapped.PeriodIndex, Of: wrapped.Index, Kind: kind}
		if traits.NewBody == nil {
			return e, nil
		}
		e.Body = traits.NewBody()
		return e, json.Unmarshal(wrapped.Body, e.Body)
	}
	return event.Event{}, fmt.Errorf("%q is no kind of event", wrapped.Kind)
}

func decode(data []byte) (event.Event, error) {
	var wrapped envelope[json.RawMessage]
	if err := json.Unmarshal(data, &wrapped); err != nil {
		return event.Event{}, err
	}
	return unwrap(&wrapped)
}

// answer is what a consumer tells the clock of one event, even if nothing follows from it.
type answer[Body any] struct {
	Event    uint64 `json:"event"`
	Consumer int    `json:"consumer"`
	// Ack is the subject that acknowledges the event's message. The clock does
	// that, so an answer that gets lost leaves the message to be delivered again.
	Ack    string           `json:"ack"`
	Events []envelope[Body] `json:"events,omitempty"`
	Error  string           `json:"error,omitempty"`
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
