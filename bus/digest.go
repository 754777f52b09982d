package bus

import (
	"encoding/binary"
	"encoding/json"

	"github.com/hatbus/hatbus/bus/event"
)

// record is an event as the digest takes it in: without its rows, its story or
// anything that the broker added. Every part is of known length.
type record []byte

func (r record) numbers(values ...int64) record {
	for _, value := range values {
		r = binary.AppendVarint(r, value)
	}
	return r
}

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
	return append(r.numbers(int64(len(value))), value...)
}

func (r record) attempt(a event.Attempt) record {
	return r.numbers(int64(a.Run), int64(a.Job), int64(a.Try), int64(a.Failures))
}

func (r record) outputs(outputs []event.Output) record {
	r = r.numbers(int64(len(outputs)))
	for _, o := range outputs {
		r = r.numbers(int64(o.Task), int64(o.Period), int64(o.Version))
	}
	return r
}

func (r record) read(saw []event.Seen, position *int64) record {
	r = r.numbers(int64(len(saw)))
	for _, s := range saw {
		r = r.numbers(int64(s.Source), int64(s.Period), int64(s.From), int64(s.To))
	}
	if r = r.flags(position != nil); position != nil {
		return r.numbers(*position)
	}
	return r
}

func (r record) event(e *event.Event) record {
	r = r.numbers(int64(e.Kind), int64(e.At), int64(e.Period), int64(e.Of))
	switch b := e.Body.(type) {
	case *event.Chunk:
		return r.text(b.Object).flags(b.Marker, b.Echo).
			numbers(int64(b.Number), int64(b.Declared), int64(b.Version), b.Rows, b.Bytes)
	case *event.Change:
		return r.numbers(b.Position)
	case *event.Decision:
		return r.numbers(int64(b.Trigger)).text(b.Reason)
	case *event.Run:
		return r.numbers(int64(b.Number)).flags(b.Failed)
	case *event.Attempt:
		return r.attempt(*b)
	case *event.Job:
		return r.attempt(b.Attempt).outputs(b.Inputs).read(nil, b.Position)
	case *event.Write:
		return r.attempt(b.Attempt).numbers(int64(b.Began), int64(b.Mark)).flags(b.Crashed).read(b.Saw, b.Position)
	case *event.Commit:
		return r.attempt(b.Attempt).flags(b.Failed).outputs(b.Outputs)
	case *event.Wait:
		return r.text(b.For)
	case *event.Summary:
		return r.numbers(int64(b.Failed), int64(b.Blocked), int64(b.Unfinished), b.Looks)
	case *json.RawMessage:
		return r.text(string(*b))
	}
	return r
}
