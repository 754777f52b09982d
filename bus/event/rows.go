package event

import (
	"encoding/json"
	"fmt"
	"slices"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Rows is a batch that only its maker and its reader understand. In memory it
// is shared by reference; on the bus it is JSON. The zero value is no batch.
type Rows struct{ batch any }

// Pack wraps a batch, which must not be changed afterwards.
func Pack[T any](batch *T) Rows { return Rows{batch} }

// Open returns the batch in rows, or an empty one if there is none.
func Open[T any](rows Rows) (*T, error) {
	switch batch := rows.batch.(type) {
	case *T:
		return batch, nil
	case json.RawMessage:
		decoded := new(T)
		return decoded, fastjson.Unmarshal(batch, decoded)
	case nil:
		return new(T), nil
	}
	return nil, fmt.Errorf("got a batch of %T, want %T", rows.batch, new(T))
}

// MarshalJSON implements json.Marshaler.
func (r Rows) MarshalJSON() ([]byte, error) {
	if raw, ok := r.batch.(json.RawMessage); ok {
		return raw, nil
	}
	return json.Marshal(r.batch)
}

// MarshalJSONTo writes the same straight into an event's text, which spares a copy and a second parse.
func (r Rows) MarshalJSONTo(to *jsontext.Encoder) error {
	if raw, ok := r.batch.(json.RawMessage); ok {
		return to.WriteValue(jsontext.Value(raw))
	}
	return fastjson.MarshalEncode(to, r.batch)
}

// UnmarshalJSON keeps the batch as it is until it is opened.
func (r *Rows) UnmarshalJSON(data []byte) error {
	r.batch = json.RawMessage(slices.Clone(data))
	return nil
}
