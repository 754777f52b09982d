package bus

import (
	"encoding/binary"
	"encoding/json"
	"regexp"

	"github.com/hatbus/hatbus/bus/event"
)

// record is an event as the digest takes it in: without its rows, the lines of --explain, or anything that the broker
// added. A part of varying length starts with that length, so that it cannot be confused with the next part.
//
// Each method appends to the record and returns it, as append does.
type record []byte

func (r record) event(e *event.Event) record {
	r = r.numbers(int64(e.Kind), int64(e.At), int64(e.Period), int64(e.Of))

	switch body := e.Body.(type) {
	case *event.Chunk:
		r = r.text(body.Object)
		r = r.flags(body.Marker, body.Echo)
		r = r.numbers(int64(body.Number), int64(body.Declared), int64(body.Version), body.Rows, body.Bytes)
	case *event.Change:
		r = r.numbers(body.Position)
	case *event.Decision:
		r = r.numbers(int64(body.Trigger))
		r = r.text(body.Reason)
		r = r.list(body.Earlier)
	case *event.Run:
		r = r.numbers(int64(body.Number))
		r = r.flags(body.Failed)
		r = r.list(body.Earlier)
		r = r.list(body.Skipped)
	case *event.Attempt:
		r = r.attempt(*body)
	case *event.Job:
		r = r.attempt(body.Attempt)
		r = r.outputs(body.Inputs)
		r = r.read(nil, body.Position)
	case *event.Write:
		r = r.attempt(body.Attempt)
		r = r.numbers(int64(body.Began), int64(body.Mark))
		r = r.flags(body.Crashed)
		r = r.read(body.Saw, body.Position)
	case *event.Commit:
		r = r.attempt(body.Attempt)
		r = r.flags(body.Failed)
		r = r.outputs(body.Outputs)
	case *event.Wait:
		r = r.text(body.For)
	case *event.Summary:
		r = r.numbers(int64(body.Failed), int64(body.Blocked), int64(body.Unfinished), body.Looks)
	case *json.RawMessage:
		r = r.text(laterCounts.ReplaceAllString(string(*body), ""))
	}
	return r
}

// laterCounts matches the counts that a tally has gained since the first release. They are left out, so that a
// scenario keeps its digest.
var laterCounts = regexp.MustCompile(`,"(late|outdated|skipped_ticks|peak_runs)":\d+`)

// list appends nothing for a nil list, for the same reason.
func (r record) list(list *event.List) record {
	if list == nil {
		return r
	}

	r = r.numbers(int64(len(*list)))
	for _, number := range *list {
		r = r.numbers(int64(number))
	}
	return r
}

func (r record) attempt(a event.Attempt) record {
	return r.numbers(int64(a.Run), int64(a.Job), int64(a.Try), int64(a.Failures))
}

func (r record) outputs(outputs []event.Output) record {
	r = r.numbers(int64(len(outputs)))
	for _, output := range outputs {
		r = r.numbers(int64(output.Task), int64(output.Period), int64(output.Version))
	}
	return r
}

// read appends what a task saw of its sources, and its position in them if it has one.
func (r record) read(saw []event.Seen, position *int64) record {
	r = r.numbers(int64(len(saw)))
	for _, seen := range saw {
		r = r.numbers(int64(seen.Source), int64(seen.Period), int64(seen.From), int64(seen.To))
	}

	r = r.flags(position != nil)
	if position != nil {
		r = r.numbers(*position)
	}
	return r
}

func (r record) numbers(values ...int64) record {
	for _, value := range values {
		r = binary.AppendVarint(r, value)
	}
	return r
}

// flags appends up to eight values as the bits of one byte.
func (r record) flags(values ...bool) record {
	var bits byte
	for i, set := range values {
		if set {
			bits |= 1 << i
		}
	}
	return append(r, bits)
}

func (r record) text(value string) record {
	r = r.numbers(int64(len(value)))
	return append(r, value...)
}
